-- The share of sales inside the 5-95 band in the current run, for the whole shop and each segment, the lowest first.
-- It should be near 0.9. Sales on the band's edge count in part, as in the report.
SELECT kind, segment, value AS coverage, observations
FROM restock_current_metrics
WHERE metric = 'coverage' AND horizon IS NULL AND quantile IS NULL
ORDER BY kind, value, segment;
