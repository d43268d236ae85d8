# The Acrobot swings up and balances. The held-out score is the paper's own fitness, from the exact start.
environment:
  name: acrobot
  shaped: true
  heldout_noise: 0
agent:
  name: mlp
  hidden: 8
  scaling: false
encoding: real
algorithm:
  name: cma_es
  population: 128
  sigma: 1
  start_range: 1
  weight_decay: 0.00015
stop:
  generations: 5000
heldout_episodes: 1
