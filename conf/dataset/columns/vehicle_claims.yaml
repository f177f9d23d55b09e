# The columns of the Angoss/Oracle vehicle claims, which the synthetic table shares.
target: FraudFound_P
positive: null
negative: null
id: PolicyNumber # increases with time, and so leaks the label under a random split
time: [Year, Month, WeekOfMonth]
group: null
keep: null
drop: null
protected: null
use_protected: false
roles: {RepNumber: category}
missing: {Age: [0], MonthClaimed: [0], DayOfWeekClaimed: [0]}
levels:
  Month: &months [Jan, Feb, Mar, Apr, May, Jun, Jul, Aug, Sep, Oct, Nov, Dec]
  MonthClaimed: *months
  DayOfWeek: &weekdays [Monday, Tuesday, Wednesday, Thursday, Friday, Saturday, Sunday]
  DayOfWeekClaimed: *weekdays
  VehiclePrice:
    [less than 20000, 20000 to 29000, 30000 to 39000, 40000 to 59000, 60000 to 69000, more than 69000]
  Days_Policy_Accident: [none, 1 to 7, 8 to 15, 15 to 30, more than 30]
  Days_Policy_Claim: [none, 8 to 15, 15 to 30, more than 30]
  PastNumberOfClaims: [none, "1", 2 to 4, more than 4]
  AgeOfVehicle: [new, 2 years, 3 years, 4 years, 5 years, 6 years, 7 years, more than 7]
  AgeOfPolicyHolder:
    [16 to 17, 18 to 20, 21 to 25, 26 to 30, 31 to 35, 36 to 40, 41 to 50, 51 to 65, over 65]
  NumberOfSuppliments: [none, 1 to 2, 3 to 5, more than 5]
  AddressChange_Claim: [under 6 months, 1 year, 2 to 3 years, 4 to 8 years, no change]
  NumberOfCars: [1 vehicle, 2 vehicles, 3 to 4, 5 to 8, more than 8]
