# One run of Okada's ES on the Acrobot: 128 hidden units, ±1 weights, configuration (b).
experiment: acrobot_ga
algorithm: es
