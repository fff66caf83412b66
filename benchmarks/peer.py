"""The peer: three pooled LightGBM quantile models under mlforecast, which write 28 days of forecasts and no more.

It runs in an environment of its own, as mlforecast needs an older pandas: python peer.py SQLITE_FILE
"""

import os
import sqlite3
import sys

import pandas as pd
from lightgbm import LGBMRegressor
from mlforecast import MLForecast
from mlforecast.lag_transforms import RollingMean
from utilsforecast.preprocessing import fill_gaps

DAILY_DEMAND = """
    SELECT item_id || ' ' || location_id AS unique_id, date AS ds, sum(quantity) AS y
    FROM sales GROUP BY item_id, location_id, date
"""

database = sqlite3.connect(sys.argv[1])
demand = pd.read_sql(DAILY_DEMAND, database, parse_dates=["ds"], dtype={"unique_id": "category", "y": "float32"})
demand = fill_gaps(demand, "D")
demand["y"] = demand.y.fillna(0).clip(lower=0)
models = {str(level): LGBMRegressor(objective="quantile", alpha=level, verbosity=-1) for level in (0.05, 0.5, 0.95)}
means = [RollingMean(days, min_samples=1) for days in (7, 28, 112)]
forecaster = MLForecast(models, "D", [1, 2, 7, 14, 28], {1: means}, ["dayofweek", "day", "month"], os.cpu_count())
forecaster.fit(demand, static_features=[], dropna=False)
forecaster.predict(28).to_sql("peer_forecasts", database, index=False, if_exists="replace")
