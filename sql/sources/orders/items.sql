-- A NULL lead time falls back to the supplier's, and then to policy.lead_time_days.
SELECT sku AS item_id,
       name,
       category,
       supplier AS supplier_id,
       cost AS unit_cost,
       price,
       lead_time_days,
       case_size AS pack_size,
       NOT active AS discontinued
FROM products
