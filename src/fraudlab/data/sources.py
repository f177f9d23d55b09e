"""Data sources: where the raw tables of a data set are read from."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from fraudlab.data.io.options import ReadOptions
from fraudlab.data.io.raw_table import RawTable
from fraudlab.data.io.readers import read_file, read_frame

if TYPE_CHECKING:
    import pandas as pd

# The key of the table that has one row per claim.
CLAIMS_TABLE = "claims"
DEFAULT_FRAME_NAME = "the DataFrame"


class DataSource(Protocol):
    """A reader of a data set's tables, as unparsed text."""

    def read_tables(self) -> Mapping[str, RawTable]:
        """Return the claims under `CLAIMS_TABLE`, and any related tables under their names."""


@dataclass(frozen=True)
class FileSource:
    """A CSV, TSV, Excel or Parquet file.

    Attributes:
        path: The file, or a directory of Parquet files.
        read_options: The declared sheet, header row, separator and encoding.
    """

    path: Path
    read_options: ReadOptions

    def read_tables(self) -> Mapping[str, RawTable]:
        return {CLAIMS_TABLE: read_file(self.path, self.read_options)}


@dataclass(frozen=True, eq=False)
class DataFrameSource:
    """A pandas DataFrame, whose values are parsed by the same rules as a file's.

    Attributes:
        frame: One row per claim.
        name: The table's name in messages.
    """

    frame: "pd.DataFrame"
    name: str = DEFAULT_FRAME_NAME

    def read_tables(self) -> Mapping[str, RawTable]:
        return {CLAIMS_TABLE: read_frame(self.frame, self.name)}
