"""The data sets that `conf/dataset` names: column settings together with a data source."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from fraudlab.data.io.options import ReadOptions
from fraudlab.data.settings import DatasetSettings
from fraudlab.data.sources import DEFAULT_FRAME_NAME, DataFrameSource, FileSource
from fraudlab.data.table import Table
from fraudlab.data.table_builder import build_table
from fraudlab.errors import UserError
from fraudlab.validation import check_boolean

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, kw_only=True)
class Dataset(DatasetSettings):
    """The base of all data sets. A subclass adds `load()`, which returns a `Table`.

    See `DatasetSettings` for the parameters.
    """

    def table_of(self, frame: "pd.DataFrame", *, synthetic: bool = False) -> Table:
        """Build the table of a DataFrame. `synthetic` marks results as not from real claims."""
        name = self.name or ("synthetic" if synthetic else DEFAULT_FRAME_NAME)
        return replace(build_table(self, DataFrameSource(frame, name)), is_synthetic=synthetic)


@dataclass(frozen=True, kw_only=True)
class File(Dataset):
    """A CSV, TSV, Excel or Parquet file. Options that are None are detected.

    Attributes:
        path: The file, or a directory of Parquet files.
        sheet: A workbook's sheet, by name or by number from 1.
        header: The number of the header row, from 1, or false if there is none.
        separator: The field separator of a text file, by name or as one character.
        encoding: The encoding of a text file.
    """

    path: str | Path | None = None
    sheet: str | int | None = None
    header: int | bool | None = None
    separator: str | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self._make_read_options()  # validates the options before any file is read

    def load(self, excluded_rows: np.ndarray | None = None) -> Table:
        """Read the file. `excluded_rows` masks the data rows whose labels must not be used."""
        source = FileSource(self.resolve_path(), self._make_read_options())
        return build_table(self, source, excluded_rows)

    def resolve_path(self) -> Path:
        if self.path is None:
            raise UserError("Set dataset.path to a CSV, TSV, Excel or Parquet file of claims.")
        return Path(str(self.path)).expanduser()

    def _make_read_options(self) -> ReadOptions:
        expected_columns = () if self.target is None or self.is_unlabelled else (str(self.target),)
        return ReadOptions(self.sheet, self.header, self.separator, self.encoding, expected_columns)


@dataclass(frozen=True, kw_only=True)
class KaggleFile(File):
    """A public table: read from `path`, else from the directory FRAUDLAB_DATA, else downloaded.

    Attributes:
        filename: The file's name in FRAUDLAB_DATA and in the Kaggle data set.
        handle: The Kaggle data set, as "owner/name".
        download: Whether a download is allowed.
    """

    filename: str
    handle: str
    download: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        check_boolean("dataset.download", self.download)

    def resolve_path(self) -> Path:
        if self.path is not None:
            return super().resolve_path()
        directory = os.environ.get("FRAUDLAB_DATA")
        if directory and (path := Path(directory).expanduser() / self.filename).is_file():
            return path
        if self.download:
            return self._download_file()
        location = f"in FRAUDLAB_DATA ({directory})" if directory else "distributed with fraudlab"
        raise UserError(
            f"{self.filename} is not {location}. Get it from {self._page_url} and set dataset.path "
            "to it, or FRAUDLAB_DATA to its directory; or add dataset.download=true."
        )

    @property
    def _page_url(self) -> str:
        return f"https://www.kaggle.com/datasets/{self.handle}"

    def _download_file(self) -> Path:
        try:
            import kagglehub
        except ImportError:
            raise UserError(
                "dataset.download=true needs kagglehub. Install it: pip install kagglehub"
            ) from None
        try:
            return Path(kagglehub.dataset_download(self.handle)) / self.filename
        except Exception as error:  # kagglehub's errors have no narrower base class
            cause = str(error).partition("\n")[0][:200]
            raise UserError(
                f"Could not download {self.handle} ({cause}). Get {self.filename} from "
                f"{self._page_url} and set dataset.path to it."
            ) from error
