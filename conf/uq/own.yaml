_target_: fraudlab.models.uncertainty.Own
members: null  # not used
passes: null  # not used
