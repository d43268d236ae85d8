# A small network swings up the compiled pendulum and holds it there.
environment: pendulum
agent:
  name: mlp
  hidden: 8
encoding: real
algorithm:
  name: cma_es
  population: 64
episodes: 16 # the start decides much of an episode's return
stop:
  generations: 300
heldout_episodes: 100
