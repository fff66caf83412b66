"""Forecasts for sums of series: the shop, its locations, its categories and its items."""
