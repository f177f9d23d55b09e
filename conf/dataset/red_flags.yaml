# Synthetic injury claims modelled on the 1998 paper: 65 red flags, two assessors and known labels.
_target_: fraudlab.data.red_flags.RedFlags
name: red_flags
rows: 127
fraud_rate: 0.35
seed: 0

target: fraud # "none" hides the labels
id: claim_id
assessors: [adjuster, investigator]
flags: {}

keep: null
drop: null
