# NSGA-II on the Acrobot: the most height for each level of effort. The report draws the front.
environment: acrobot
agent:
  name: mlp
  hidden: 16
  scaling: false
encoding: real
algorithm:
  name: nsga2
  objectives: [height, effort]
  mutation_rate: 0.05
stop:
  evaluations: 100000
