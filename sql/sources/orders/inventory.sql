-- Start from the products and warehouses, so that what is sold out has a row with zero.
SELECT p.sku AS item_id,
       w.warehouse AS location_id,
       COALESCE(SUM(s.quantity), 0) AS on_hand,
       COALESCE(SUM(s.allocated), 0) AS reserved
FROM products AS p
CROSS JOIN (SELECT DISTINCT warehouse FROM stock) AS w
LEFT JOIN stock AS s ON s.product_id = p.id AND s.warehouse = w.warehouse
GROUP BY p.id, p.sku, w.warehouse
