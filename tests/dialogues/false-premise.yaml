format: 1
photo: ../../ui/examples/cat.jpg
turns:
  - say: What color is the car?
    expect: {kind: notice, answer: null}
  - point: [200, 150]
    expect: {kind: answer}
