-- Purchase orders have no table, so on_order says what is on its way.
SELECT product_id AS item_id,
       units_in_stock AS on_hand,
       units_on_order AS on_order
FROM products
