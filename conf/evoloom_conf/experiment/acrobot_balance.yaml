# The Acrobot swings up and stays upright. The held-out score is Okada's own fitness, from his exact start.
# The training score is a shaped one, and cannot be compared with his. Settings were chosen on seeds of 1000 and up.
environment:
  name: acrobot
  shaped: true
  heldout_noise: 0
agent:
  name: mlp
  hidden: 8
  scaling: false # balancing needs high gains on the velocities
encoding: real
algorithm:
  name: cma_es # the gains that balance lie in a narrow valley, whose shape it learns
  population: 128
  sigma: 1
  start_range: 1
  weight_decay: 0.00015 # without it the units saturate, and full torque either way cannot balance
stop:
  generations: 10000
heldout_episodes: 1 # there is only one exact start
runs: 11
