format: 1
photo: ../../ui/examples/cups.jpg
turns:
  - say: What color is the cup?
    expect: {kind: clarify, asks: region}
  - say: 1
  - say: And the other one?
    expect: {kind: answer, answer: [blue, blue and white]}
  - say: and the other one
    expect: {kind: answer, answer: [red, brown, red and white, brown and white, orange, white]}
