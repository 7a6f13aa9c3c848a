tippe: 1
title: A rare event with two branches
parameters:
  a: {distribution: normal, mean: 0, sd: 1}
  b: {distribution: weibull, shape: 2, scale: 1}
  c: {distribution: uniform, min: 0, max: 1}
sampling: {method: rare, event: fails, samples: 1500, correlations: [[a, b, 0.3]]}
outputs:
  fails: a^2 * b > 30 or (b > 3 and c > 0.9)
