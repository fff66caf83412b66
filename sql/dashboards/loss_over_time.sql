-- The whole shop's pinball loss beside the baseline's, for each day's run, kind of score and quantile.
-- Losses are in units a period, so compare only rows of one frequency.
SELECT
    r.as_of,
    r.frequency,
    m.kind,
    m.quantile,
    MAX(CASE WHEN m.metric = 'pinball_loss' THEN m.value END) AS pinball_loss,
    MAX(CASE WHEN m.metric = 'baseline_pinball_loss' THEN m.value END) AS baseline_pinball_loss,
    MAX(CASE WHEN m.metric = 'skill' THEN m.value END) AS skill
FROM restock_metrics AS m
JOIN restock_runs AS r ON r.run_id = m.run_id
WHERE r.status = 'succeeded' AND m.segment = 'all' AND m.horizon IS NULL AND m.quantile IS NOT NULL
GROUP BY r.as_of, r.frequency, m.kind, m.quantile
ORDER BY r.as_of, m.kind, m.quantile;
