-- Northwind knows what a product sells for, but not what it costs or how long it takes to come.
SELECT p.ProductID AS item_id,
       p.ProductName AS name,
       c.CategoryName AS category,
       p.SupplierID AS supplier_id,
       p.UnitPrice AS price,
       p.ReorderLevel AS current_min,
       p.Discontinued AS discontinued
FROM Products AS p
LEFT JOIN Categories AS c ON c.CategoryID = p.CategoryID
