SELECT supplier_id,
       company_name AS name
FROM suppliers
