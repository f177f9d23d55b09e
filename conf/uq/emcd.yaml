_target_: fraudlab.models.uncertainty.EnsembleMonteCarloDropout
members: 50
passes: 300
