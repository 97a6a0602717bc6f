format: 1
photo: ../../ui/examples/cups.jpg
turns:
  - say: What color is the cup?
    expect: {kind: clarify, asks: region}
  - say: both
    expect: {kind: answer, text: blue, box: null}
