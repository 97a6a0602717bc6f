format: 1
photo: ../../ui/examples/cups.jpg
turns:
  - say: What color is the cup?
    expect: {kind: clarify, asks: region}
  - say: no, the one on the right
    expect: {kind: answer, answer: [blue, blue and white]}
