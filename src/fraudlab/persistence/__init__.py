"""The stored formats of runs, sweeps and saved models, and safe output files."""
