format: 1
photo: ../../ui/examples/cups.jpg
turns:
  - say: What color is the cup? How many cups are there?
    expect: {kind: clarify}
  - say: 2
    expect: {kind: answer, answer: [blue; 2, blue and white; 2]}
