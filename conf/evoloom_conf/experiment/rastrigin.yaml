# CMA-ES finds the least value, 0, of Rastrigin's function of 10 numbers. No agent takes part.
environment:
  name: function
  function: rastrigin
  size: 10
encoding: real
algorithm:
  name: cma_es
  population: 1000 # a large population sees the bowl through the ripples
stop:
  fitness: 1.0e-8
  evaluations: 1000000
