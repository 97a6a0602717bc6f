format: 1
photo: ../../ui/examples/cups.jpg
turns:
  - say: What color is the cup?
    expect: {kind: clarify, asks: region}
  - say: no
    expect: {kind: answer, text: the cup on the, assumed: true}
