-- What to buy from each supplier: today ('order'), ahead of its order day ('urgent'), and on that day ('wait').
SELECT
    order_date,
    status,
    supplier_id,
    MAX(supplier_name) AS supplier_name,
    COUNT(*) AS order_lines,
    COUNT(*) - COUNT(order_value) AS lines_without_cost,
    SUM(order_value) AS order_value,
    SUM(money_at_risk) AS money_at_risk
FROM restock_current_recommendations
WHERE status IN ('order', 'urgent', 'wait') AND COALESCE(source_location_id, '') = ''
GROUP BY order_date, status, supplier_id
ORDER BY order_date, COALESCE(SUM(money_at_risk), 0) DESC, supplier_id, status;
