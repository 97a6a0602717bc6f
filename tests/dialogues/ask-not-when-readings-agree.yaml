format: 1
photo: ../../ui/examples/cups.jpg
turns:
  - say: Is the cup on a saucer?
    expect: {kind: answer, answer: yes}
