"""Demand forecasts, stock levels and orders from a shop's sales history."""

from typing import TYPE_CHECKING

from restock.core.errors import ConfigError, InputError, LockedError, RestockError

if TYPE_CHECKING:
    from restock.api import Recommendations, backtest, forecast, forecast_groups, forecast_totals, recommend, run

__version__ = "0.2.0"
__all__ = [
    "ConfigError",
    "InputError",
    "LockedError",
    "Recommendations",
    "RestockError",
    "backtest",
    "forecast",
    "forecast_groups",
    "forecast_totals",
    "recommend",
    "run",
]


def __getattr__(name: str) -> object:
    """The API loads pandas and LightGBM, which `restock --help` and `restock status` must not wait for."""
    if name not in __all__:
        raise AttributeError(f"module 'restock' has no attribute {name!r}")
    from restock import api

    return getattr(api, name)
