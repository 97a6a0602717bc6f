format: 1
photo: ../../ui/examples/astronaut.jpg
turns:
  - say: What color is the suit?
    expect: {kind: answer, answer: orange}
  - say: What about the helmet?
    expect: {kind: answer, question: 'What color is the helmet?'}
