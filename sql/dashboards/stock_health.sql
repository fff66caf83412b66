-- For each location and category: the stock at cost, its excess, and the sales that stock-outs have lost.
-- The lost sales are those of all the days that restock_outcomes keeps, at selling prices.
SELECT
    r.location_id,
    r.category,
    SUM(r.stock_value) AS stock_value,
    SUM(r.excess_value) AS excess_value,
    COUNT(CASE WHEN r.on_hand <= 0 AND r.demand_mean > 0 AND r.status NOT IN ('discontinued', 'kit') THEN 1 END)
        AS empty_series,
    COALESCE(SUM(o.lost), 0) AS lost,
    SUM(o.lost_value) AS lost_value
FROM restock_current_recommendations AS r
LEFT JOIN (
    SELECT item_id, location_id, SUM(lost) AS lost, SUM(lost_value) AS lost_value
    FROM restock_outcomes
    WHERE lost > 0
    GROUP BY item_id, location_id
) AS o ON o.item_id = r.item_id AND o.location_id = r.location_id
GROUP BY r.location_id, r.category
ORDER BY r.location_id, COALESCE(SUM(r.stock_value), 0) DESC, r.category;
