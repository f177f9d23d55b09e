_target_: fraudlab.models.uncertainty.MonteCarloDropout
members: null  # not used
passes: 300
