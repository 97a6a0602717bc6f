format: 1
photo: ../../ui/examples/cups.jpg
turns:
  - point: [660, 150]
    expect: {kind: notice}
  - say: What color is this?
    expect: {kind: answer, answer: [blue, blue and white]}
