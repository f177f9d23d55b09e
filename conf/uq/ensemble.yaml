_target_: fraudlab.models.uncertainty.Ensemble
members: 50
passes: null  # not used
