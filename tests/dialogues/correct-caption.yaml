format: 1
photo: ../../ui/examples/cat.jpg
turns:
  - say: What animal is this?
  - correct: {caption: A wombat looks at the camera.}
    expect: {kind: answer, answer: wombat}
