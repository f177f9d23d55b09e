# Synthetic claims with the real table's columns, five of which are informative. It needs no download.
defaults:
  - columns/vehicle_claims@_here_
  - _self_

_target_: fraudlab.data.synthetic.Synthetic
name: synthetic
rows: 15420
fraud_rate: 0.06
seed: 0

group: null
keep: null
drop: null
