-- Order lines as they are: restock adds them up, and cuts timestamps into days in its own time zone.
-- Demand counts when it is ordered, shipped or not.
SELECT o.ordered_at AS date,
       p.sku AS item_id,
       o.warehouse AS location_id,
       l.quantity
FROM order_lines AS l
JOIN orders AS o ON o.id = l.order_id
JOIN products AS p ON p.id = l.product_id
WHERE o.status NOT IN ('cancelled', 'draft')
