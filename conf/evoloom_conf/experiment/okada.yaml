# Okada's whole study: 2 algorithms, 2 configurations, 5 network sizes, 11 runs each.
experiment: acrobot_ga
study: okada
runs: 11
sweep:
  algorithm: [elitist_ga, es]
  algorithm.population: [10, 50] # configurations (a) and (b)
  agent.hidden: [16, 32, 64, 128, 256]
