format: 1
photo: ../../ui/examples/cups.jpg
turns:
  - say: What color is the cup?
    expect: {kind: clarify, asks: region}
  - say: 2
  - say: Is it blue?
    expect: {kind: answer, answer: yes}
  - say: Is it red?
    expect: {kind: answer, answer: no}
