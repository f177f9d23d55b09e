"""Salem, Sahl and Ibrahim (2025, doi:10.7717/peerj-cs.3365): uncertainty after resampling."""

from fraudlab.studies.uncertainty.study import run_study

__all__ = ["run_study"]
