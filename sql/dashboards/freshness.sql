-- One row: the run that the views show, and how the last attempt ended. Times are in UTC.
-- Before the first success, only the last_ columns are filled.
SELECT
    shown.run_id,
    shown.as_of,
    shown.finished_at,
    shown.series,
    latest.status AS last_status,
    latest.started_at AS last_started_at,
    latest.error AS last_error
FROM restock_runs AS latest
LEFT JOIN restock_runs AS shown ON shown.run_id = (
    SELECT run_id FROM restock_runs WHERE status = 'succeeded' ORDER BY as_of DESC, run_id DESC LIMIT 1
)
WHERE latest.run_id = (SELECT MAX(run_id) FROM restock_runs);
