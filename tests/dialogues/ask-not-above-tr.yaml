format: 1
photo: ../../ui/examples/cups.jpg
turns:
  - say: What color is the cup?
    threshold: 1
    expect: {kind: answer, box: null}
