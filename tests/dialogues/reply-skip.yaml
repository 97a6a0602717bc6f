format: 1
photo: ../../ui/examples/cups.jpg
turns:
  - say: What color is the cup?
    expect: {kind: clarify, asks: region}
  - say: don't know
    expect: {kind: answer, text: depends}
