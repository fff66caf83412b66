-- How often the stock levels covered the demand, beside the service asked for, for the whole shop and each segment.
SELECT
    kind,
    segment,
    MAX(CASE WHEN metric = 'service_reached' THEN value END) AS service_reached,
    MAX(CASE WHEN metric = 'service_asked' THEN value END) AS service_asked,
    MAX(observations) AS covers
FROM restock_current_metrics
WHERE metric IN ('service_reached', 'service_asked')
GROUP BY kind, segment
ORDER BY kind, segment;
