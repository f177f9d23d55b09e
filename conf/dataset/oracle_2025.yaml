# The 28 columns of the 2025 paper on uncertainty (its Table 3).
defaults:
  - oracle
  - _self_

name: oracle_2025
drop: [RepNumber, AgeOfPolicyHolder, Year]
missing: {Age: null} # an age of 0 stays 0
