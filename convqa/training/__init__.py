"""Data sets, training, evaluation and benchmarks. A chat imports none of it."""
