-- Northwind on SQLite: one row for each line of an order.
SELECT o.OrderDate AS date,
       l.ProductID AS item_id,
       l.Quantity AS quantity
FROM "Order Details" AS l
JOIN Orders AS o ON o.OrderID = l.OrderID
