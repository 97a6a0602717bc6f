format: 1
photo: ../../ui/examples/cups.jpg
turns:
  - say: What color are the cups?
    expect: {kind: answer}
