"""Demand forecasts, stock levels and orders from a shop's sales history."""

__version__ = "0.1.0"
