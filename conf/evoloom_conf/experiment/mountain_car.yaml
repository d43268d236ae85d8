# A small network drives the compiled mountain car. Gymnasium counts a held-out return of -110 as solved.
environment: mountain_car
agent:
  name: mlp
  hidden: 8
encoding: real
algorithm:
  name: cma_es
  population: 64
episodes: 16
stop:
  generations: 300
heldout_episodes: 100
