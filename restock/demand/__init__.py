"""From sales rows to a series-by-period history of demand."""
