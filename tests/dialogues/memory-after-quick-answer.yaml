format: 1
photo: ../../ui/examples/cups.jpg
turns:
  - answer: What color is the cup?
    expect: {kind: answer}
  - say: the right one
    expect: {kind: answer, answer: [blue, blue and white]}
