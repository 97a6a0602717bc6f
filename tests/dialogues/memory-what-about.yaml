format: 1
photo: ../../ui/examples/astronaut.jpg
turns:
  - say: What color is the suit?
    expect: {kind: answer, answer: orange}
  - say: What about the helmet?
    expect: {answer: black, question: 'What color is the helmet?'}
