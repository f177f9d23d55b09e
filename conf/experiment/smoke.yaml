# @package _global_
# The full 3 × 3 uncertainty grid, small enough to check an installation.
model:
  epochs: 5

uq:
  members: 4
  passes: 20

hydra:
  sweeper:
    params:
      uq: mcd,ensemble,emcd
      sampling: none,ros,smote
