format: 1
photo: ../../ui/examples/cups.jpg
turns:
  - say: What color is the cup?
    expect: {kind: clarify, asks: region}
  - say: none of them
    expect: {kind: notice}
  - point: [660, 150]
    expect: {kind: answer, answer: [blue, blue and white]}
