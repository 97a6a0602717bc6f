format: 1
photo: ../../ui/examples/cups.jpg
turns:
  - say: WAHT COLR IS THE CUP ON THE RIGHT
    expect: {kind: answer, answer: [blue, blue and white]}
