format: 1
photo: ../../ui/examples/cups.jpg
turns:
  - say: What color is the cup?
    expect: {kind: clarify, asks: region}
  - say: How many cups are there?
    expect: {kind: answer, answer: 2}
  - say: yes
    expect: {kind: notice}
