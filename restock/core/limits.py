"""The largest inputs that a run accepts. Each is well above real use."""

MAX_HORIZON = {"day": 366, "week": 106, "month": 36}
HISTORY_PERIODS = {"day": 1120, "week": 260, "month": 96}  # older sales are not modelled
MAX_SERIES = 1_000_000
MAX_ID_LENGTH = 190  # two ids and a run's key must fit in one MySQL index entry
MAX_DAYS_AHEAD = 1095  # for a lead time or a review period
MAX_TIERS = 10  # locations that an item passes through
MAX_CONFIG_BYTES = 1_000_000
BACKTEST_DATES, BACKTEST_SERIES = 13, 1000  # unless more are asked for
