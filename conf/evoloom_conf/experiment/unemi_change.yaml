# Where does learning stop paying? The maze changes every generation, ever more seldom, and never.
experiment: maze
environment:
  random: true # so that the maze that never changes is of the same kind as the others
fitness: share
runs: 10
sweep:
  environment.change_every: [1, 5, 25, 100, 250, 0]
  agent.learning: [false, true]
