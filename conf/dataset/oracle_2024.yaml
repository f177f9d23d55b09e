# The 31 columns of the 2024 paper on bagging and boosting: all but PolicyNumber.
defaults:
  - oracle
  - _self_

name: oracle_2024
roles: {RepNumber: number}
missing: {Age: null} # an age of 0 stays 0
