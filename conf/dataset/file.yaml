# Your own claims. Only path and target are required.
_target_: fraudlab.data.dataset.File
path: null # a CSV, TSV, Excel or Parquet file
target: null # the column that marks fraud, or "none" for claims without labels
name: null # what outputs call the table; the file's name if null

positive: null # the target's value for fraud, unless it is 1, Y, yes or true
negative: null # with positive, excludes rows with any other value; "blank" for empty cells
id: null # the column that identifies a claim
time: null # a date column, or parts from coarse to fine: [year, month]
group: null # claims that share this column's value stay in one partition of a random split

keep: null # only these columns may become features, even if written after the report
drop: null # these may not
protected: null # columns such as sex or age: not features, and checked for fairness
use_protected: false # true makes them features too
roles: {} # column: number, ordered, category, date, identifier or constant
levels: {} # column: [lowest, ..., highest]
missing: {} # column: [sentinel values that mean missing]
not_missing: {} # column: [values such as NA that are levels, and not missing]
flags: {} # column: its suspicious values, high, low or ignore; else 1 and yes are suspicious
dates: {} # name: {year: COLUMN, month: COLUMN, day: COLUMN}
transformers: {} # column: {_target_: module.Class}, a class with fit(texts) and transform(texts)
assessors: null # columns of human ratings from 0 to 10, which are never features

# These are detected from the file if null.
sheet: null # a workbook's sheet, by name or by number from 1
header: null # the row of column names, from 1; false if there is none
separator: null # comma, semicolon, tab, pipe, space or any one character
encoding: null # such as utf-8 or cp1252
decimal: null # point or comma
day_first: null # true reads 01/02/2024 as 1 February
