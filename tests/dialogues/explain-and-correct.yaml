format: 1
photo: ../../ui/examples/cat.jpg
turns:
  - say: What animal is this?
    expect: {kind: answer, answer: cat}
  - explain: last
    expect: {words: [cat], answer: cat, agrees: true}
  - say: actually that's a ferret
    expect: {kind: answer, answer: ferret, source: correction}
  - say: What kind of animal is it?
    expect: {kind: answer, answer: ferret}
  - say: Is it asleep?
    expect: {source: [a-wcf, decoder]}
