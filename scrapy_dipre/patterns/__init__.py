"""DIPRE without I/O: pages and seeds in, items out. `learner` is the place to start reading."""
