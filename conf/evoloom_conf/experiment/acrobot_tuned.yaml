# Okada's task, ±1 weights and 10,000 evaluations, with settings under which the median run beats his best.
# They were chosen on seeds of 1000 and up.
environment: acrobot
agent:
  name: mlp
  hidden: 4096 # one flip is then a small change; ±1 layers fold, so acting costs no more than with 128 units
  scaling: false # raw velocities, which let the torque switch sharply; this is most of the gain
encoding: sign
algorithm:
  name: es
  population: 200
  mutation_rate: 0.03
  final_rate: 0.0003 # wide steps find a good swing, and fine ones polish it
  anneal_generations: 50 # the whole run
stop:
  evaluations: 10000
runs: 11
