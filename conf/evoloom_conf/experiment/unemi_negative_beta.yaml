# Does evolution use a negative learning rate when it may? β from 0 against β from -1.
experiment: maze
runs: 10
sweep:
  agent.beta_low: [0, -1]
  environment.change_every: [0, 1]
