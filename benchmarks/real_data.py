"""The real datasets, which are in the directory that FRAUDLAB_DATA names."""

import os
import sys
from pathlib import Path

import numpy as np

from fraudlab.data.claims import Claims
from fraudlab.data.dataset import File
from fraudlab.features.preprocessor import Preprocessor

ORACLE_FILE_NAME = "fraud_oracle.csv"


def get_data_path(file_name: str) -> Path:
    directory = os.environ.get("FRAUDLAB_DATA")
    if not directory:
        sys.exit(f"Set FRAUDLAB_DATA to the directory that contains {file_name}.")
    return Path(directory) / file_name


def load_oracle_claims(row_count: int, coding: str) -> Claims:
    """Return a preprocessed random sample of fraud_oracle.csv."""
    path = get_data_path(ORACLE_FILE_NAME)
    table = File(path=path, target="FraudFound_P", id="PolicyNumber").load()
    row_indices = np.random.default_rng(0).permutation(len(table))[:row_count]
    return Preprocessor.fit(table, row_indices, coding=coding).transform(table, row_indices)
