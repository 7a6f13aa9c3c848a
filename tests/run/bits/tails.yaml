tippe: 1
parameters:
  a: {distribution: gumbel, mean: 10, sd: 2, max: 14}
  b: {distribution: gamma, shape: 3, scale: 2}
  c: {distribution: gamma, shape: a, scale: 1, min: 5}
  d: {distribution: student, mean: 0, scale: 1, dof: 4, min: -1}
  e: {distribution: exponential, mean: 4, max: 9}
  f: {distribution: weibull, shape: 2, scale: 1, shift: 3, min: 3.5}
  g: {distribution: lognormal, mean: 2, sd: 1, max: 3}
sampling: {samples: 40}
outputs:
  y: a + b + c + d + e + f + g
