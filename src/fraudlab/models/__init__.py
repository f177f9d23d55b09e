"""Models and uncertainty methods, which map claims to draws of a fraud score.

To add a model, write one class with the methods of `contract.py`, and a YAML file in `conf/model/`
whose `_target_` names it. `logistic.py` is the shortest built-in example.
"""
