format: 1
photo: ../../ui/examples/cups.jpg
turns:
  - say: What color is the cup?
    expect: {kind: clarify, asks: region}
  - say: yep, that one
    expect: {kind: answer, text: for the cup on the, assumed: false}
