format: 1
photo: ../../ui/examples/astronaut.jpg
turns:
  - say: Is the woman wearing an orange suit riding a horse?
    expect: {kind: clarify, asks: phrase, phrase: riding a horse}
  - say: yes
    expect: {kind: answer, answer: no}
