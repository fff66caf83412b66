-- The whole shop's units by period: what sold beside the last forecast before it, and then the forecast with its band.
SELECT
    period_start,
    period_end,
    SUM(sold) AS sold,
    SUM(lost) AS lost,
    SUM(mean) AS forecast,
    NULL AS p05,
    NULL AS p95
FROM restock_outcomes
GROUP BY period_start, period_end
UNION ALL
SELECT period_start, period_end, NULL, NULL, mean, p05, p95
FROM restock_current_group_forecasts
WHERE level = 'all' AND measure = 'quantity' AND span = 'period'
ORDER BY period_start;
