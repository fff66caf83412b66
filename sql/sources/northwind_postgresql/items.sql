-- Northwind knows what a product sells for, but not what it costs or how long it takes to come.
SELECT p.product_id AS item_id,
       p.product_name AS name,
       c.category_name AS category,
       p.supplier_id,
       p.unit_price AS price,
       p.reorder_level AS current_min,
       p.discontinued
FROM products AS p
LEFT JOIN categories AS c ON c.category_id = p.category_id
