format: 1
photo: ../../ui/examples/cat.jpg
turns:
  - say: What color is the cat?
    expect: {kind: answer}
