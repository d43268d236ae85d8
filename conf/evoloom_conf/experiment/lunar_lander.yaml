# A linear policy lands in Gymnasium's LunarLander-v3, which needs the box2d extra. 200 counts as solved.
environment:
  name: gymnasium
  id: LunarLander-v3
  time_limit: 400 # of the task's 1,000: hovering would otherwise take most of the steps
agent:
  name: mlp
  hidden: 0
  scaling: false # the task's bounds are far wider than what it shows, so scaled inputs are too faint
encoding: real
algorithm:
  name: cma_es
  population: 24
  weight_decay: 1 # only the order of the outputs matters, so nothing else holds the size of the weights
episodes: 4 # terrain and start differ widely
stop:
  generations: 180
heldout_episodes: 100
