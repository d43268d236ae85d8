# A small network swings up the compiled pendulum and holds it there.
environment: pendulum
agent:
  name: mlp
  hidden: 8
  scaling: false # divided by its bound, the velocity is too faint, and half the runs never learn to hold
encoding: real
algorithm:
  name: cma_es
  population: 64
  weight_decay: 5 # in units of return; it keeps the units from saturating
episodes: 16 # the start decides much of an episode's return
stop:
  generations: 300
heldout_episodes: 100
