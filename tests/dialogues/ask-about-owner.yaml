format: 1
photo: ../../ui/examples/people.jpg
turns:
  - say: What color is the person's hair?
    expect: {kind: clarify, asks: region}
  - say: the right one
    expect: {kind: answer, answer: black}
