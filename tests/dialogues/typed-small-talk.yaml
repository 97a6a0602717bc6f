format: 1
photo: ../../ui/examples/cat.jpg
turns:
  - say: hello
    expect: {kind: notice}
  - say: help
    expect: {kind: notice}
  - say: thanks!
    expect: {kind: notice}
  - say: ¿Qué animal es este?
    expect: {kind: notice, text: English}
