format: 1
photo: ../../ui/examples/astronaut.jpg
turns:
  - say: Is the woman wearing an orange suit riding a horse?
  - say: no
    expect: {kind: answer, answer: yes, phrase: wearing an orange suit}
