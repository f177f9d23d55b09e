# 15,420 real vehicle claims of 1994-96, from Angoss/Oracle. The file is not distributed with fraudlab.
defaults:
  - file
  - columns/vehicle_claims@_here_
  - _self_

_target_: fraudlab.data.dataset.KaggleFile
name: oracle
filename: fraud_oracle.csv # looked up in the directory FRAUDLAB_DATA, unless path is set
handle: shivamb/vehicle-claim-fraud-detection
download: false # true downloads it from Kaggle, through kagglehub
dates:
  accident: {year: Year, month: Month, week: WeekOfMonth, weekday: DayOfWeek}
  claim: {after: accident, month: MonthClaimed, week: WeekOfMonthClaimed, weekday: DayOfWeekClaimed}
