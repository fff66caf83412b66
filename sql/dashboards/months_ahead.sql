-- This month and the next with their bands, for the shop and each location and category, in units and in money.
-- This month's figures include what is already sold.
SELECT period_start, measure, level, group_id, sold, p05, p50, p95, mean
FROM restock_current_group_forecasts
WHERE level IN ('all', 'location', 'category') AND span = 'month'
ORDER BY period_start, measure, level, group_id;
