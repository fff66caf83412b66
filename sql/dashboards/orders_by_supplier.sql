-- What to order from each supplier, today (status 'order') and on its later order day (status 'wait').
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
WHERE status IN ('order', 'wait')
GROUP BY order_date, status, supplier_id
ORDER BY order_date, COALESCE(SUM(money_at_risk), 0) DESC, supplier_id;
