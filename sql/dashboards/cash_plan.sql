-- By month, at cost: the purchases planned, what is paid for them and for the open orders, and the closing stock.
SELECT
    month,
    SUM(purchases) AS purchases,
    SUM(payments) AS payments,
    SUM(open_order_payments) AS open_order_payments,
    SUM(stock_value) AS stock_value
FROM restock_current_plan_months
GROUP BY month
ORDER BY month;
