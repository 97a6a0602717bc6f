format: 1
photo: ../../ui/examples/cups.jpg
turns:
  - say: What color is the cup?
    asks: false
    expect: {kind: answer, text: depends}
  - say: 2
    expect: {kind: answer, answer: [blue, blue and white]}
