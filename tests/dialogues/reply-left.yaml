format: 1
photo: ../../ui/examples/cups.jpg
turns:
  - say: What color is the cup?
    expect: {kind: clarify, asks: region}
  - say: the left one
    expect: {kind: answer, answer: [red, brown, red and white, brown and white, orange, white]}
