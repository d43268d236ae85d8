# Unemi's whole study: with and without learning, in a fixed and a changing maze, 10 runs each.
experiment: maze
study: unemi
runs: 10
sweep:
  agent.learning: [false, true]
  environment.change_every: [0, 1]
