# @package _global_
defaults: [/uq: own]

model:
  _target_: fraudlab.models.som.feature_map.FeatureMap
  size: 18 # units along each side
  epochs: null # 2,000 for up to 150 claims, then fewer, down to 20 from 15,000 claims on
  maps: 10 # each gives one draw
  radius: null # the final neighborhood radius: 1 unit, or 0.6 with fewer claims than units
  ordering: auto # flags, or labels; auto uses labels if there are any
  emphasis: 3.0 # the weight of the direction of rising suspicion; 0 for a standard map

tuning:
  space:
    size: {low: 6, high: 24}
    radius: {low: 0.5, high: 3.0, log: true}
    emphasis: {low: 0.0, high: 8.0}
