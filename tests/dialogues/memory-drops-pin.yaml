format: 1
photo: ../../ui/examples/cups.jpg
turns:
  - say: What color is the cup?
    expect: {kind: clarify, asks: region}
  - say: 2
  - say: How many cups are there?
    expect: {kind: answer, answer: 2, box: null}
