# One run of Okada's GA on the Acrobot: 128 hidden units, ±1 weights, configuration (b).
environment: acrobot
agent:
  name: mlp
  hidden: 128
encoding: sign
algorithm: elitist_ga
stop:
  evaluations: 10000
