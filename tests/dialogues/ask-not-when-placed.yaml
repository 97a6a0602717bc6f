format: 1
photo: ../../ui/examples/cups.jpg
turns:
  - say: What color is the cup on the right?
    expect: {kind: answer, answer: [blue, blue and white]}
  - say: What color is the left cup?
    expect: {kind: answer, answer: [red, brown, red and white, brown and white, orange, white]}
