# Gymnasium's own CartPole-v1, from config alone. A held-out return of 475 counts as solved.
environment:
  name: gymnasium
  id: CartPole-v1
agent:
  name: mlp
  hidden: 0 # a linear policy is enough
encoding: real
algorithm:
  name: cma_es
  population: 16
episodes: 3
stop:
  generations: 20
heldout_episodes: 100 # as in Gymnasium's definition of solved
