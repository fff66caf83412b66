-- What each warehouse is to ship to each store today, and the lines that get less than they need for want of stock.
SELECT
    source_location_id,
    location_id,
    COUNT(CASE WHEN status = 'transfer' THEN 1 END) AS transfer_lines,
    SUM(CASE WHEN status = 'transfer' THEN order_quantity ELSE 0 END) AS units,
    SUM(CASE WHEN status = 'transfer' THEN order_quantity * unit_cost END) AS value_at_cost,
    COUNT(CASE WHEN limited_by = 'source_stock' THEN 1 END) AS short_lines
FROM restock_current_recommendations
WHERE status = 'transfer' OR limited_by = 'source_stock'
GROUP BY source_location_id, location_id
ORDER BY source_location_id, location_id;
