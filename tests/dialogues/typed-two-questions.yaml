format: 1
photo: ../../ui/examples/cat.jpg
turns:
  - say: What animal is this? Is it a dog?
    expect: {kind: answer, answer: cat; no}
