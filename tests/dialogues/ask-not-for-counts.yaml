format: 1
photo: ../../ui/examples/cups.jpg
turns:
  - say: How many cups are there?
    expect: {kind: answer, answer: 2}
