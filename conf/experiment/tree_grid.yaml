# @package _global_
# Both tree models × 12 samplers × 8 selectors: every pair of the 2024 paper's methods.
defaults:
  - override /split: three_way
  - override /model: gbm

hydra:
  sweeper:
    params:
      model: gbm,rf
      sampling: none,ros,smote,adasyn,rus,cnn,enn,ncr,oss,tomek,smote_enn,smote_tomek
      selection: none,cst,relief,hcs,rfe,rfvi,gbmvi,gen
