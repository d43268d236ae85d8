# MAP-Elites on the Acrobot: a controller for each pair of effort and height. The report draws the map.
environment: acrobot
agent:
  name: mlp
  hidden: 16
  scaling: false
encoding: real
algorithm:
  name: map_elites
  axes: [effort, height]
  ranges: [[0, 1], [0, 0.5]]
  mutation_rate: 0.05
stop:
  evaluations: 100000
