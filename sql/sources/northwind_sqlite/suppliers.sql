SELECT SupplierID AS supplier_id,
       CompanyName AS name
FROM Suppliers
