-- Only what has yet to arrive: what was received is in the stock already.
SELECT p.sku AS item_id,
       l.warehouse AS location_id,
       l.quantity - COALESCE(l.received, 0) AS quantity,
       l.expected_on AS due_date
FROM purchase_order_lines AS l
JOIN products AS p ON p.id = l.product_id
WHERE l.status = 'open' AND l.quantity > COALESCE(l.received, 0)
