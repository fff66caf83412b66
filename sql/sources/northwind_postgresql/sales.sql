-- Northwind on PostgreSQL: one row for each line of an order.
SELECT o.order_date AS date,
       l.product_id AS item_id,
       l.quantity
FROM order_details AS l
JOIN orders AS o ON o.order_id = l.order_id
