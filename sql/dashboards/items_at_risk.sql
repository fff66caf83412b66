-- What is likely to run out before a new order can arrive, with the most money at risk first.
SELECT
    item_id,
    item_name,
    location_id,
    supplier_id,
    on_hand,
    on_order,
    days_of_stock,
    arrival_date,
    risk_before_arrival,
    money_at_risk
FROM restock_current_recommendations
WHERE risk_before_arrival >= 0.5 AND status NOT IN ('discontinued', 'kit')
ORDER BY COALESCE(money_at_risk, -1) DESC, expected_shortage DESC, item_id, location_id;
