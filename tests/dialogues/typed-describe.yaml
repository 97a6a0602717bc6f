format: 1
photo: ../../ui/examples/cat.jpg
turns:
  - say: Describe this
    expect: {kind: answer, source: smolvlm, text: cat}
