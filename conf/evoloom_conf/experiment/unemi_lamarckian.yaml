# Does inheriting what was learned help? Darwinian against Lamarckian, in a fixed and a changing maze.
experiment: maze
runs: 10
sweep:
  agent.lamarckian: [false, true]
  environment.change_every: [0, 1]
