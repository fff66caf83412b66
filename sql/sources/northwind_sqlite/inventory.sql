-- Purchase orders have no table, so on_order says what is on its way.
SELECT ProductID AS item_id,
       UnitsInStock AS on_hand,
       UnitsOnOrder AS on_order
FROM Products
