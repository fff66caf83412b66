# Settings for restock. Paths are relative to this file, and ${NAME} reads the environment.
# A line that is commented out shows an example; the other values, but for the database and the lead time, are defaults.

database: sqlite:///shop.db  # the sales are read from here: sqlite, postgresql or mysql
# output_database: ${WAREHOUSE_URL}  # the results are written here; default: the same database
timezone: UTC  # where a business day starts and ends, such as Europe/London

# Where the data is. By default, in tables named sales, items, inventory, open_orders, receipts, stockouts, prices,
# promotions, events, drivers, locations, components, suppliers and overrides. Only sales is required.
# inputs:
#   sales: {table: order_lines, columns: {date: ordered_at, item_id: sku, quantity: qty}}
#   inventory: {query: sql/inventory.sql}
#   open_orders: none  # says that nothing is ever on order

forecast:
  frequency: day  # day, week or month
  horizon: 28  # periods to forecast
  week_start: monday
  per_item: true  # false: the pooled models alone, which is faster
  outliers: cap  # cap one-off bulk orders for training, or keep them
  # holidays: GB  # public holidays of a country, or of a region such as GB-SCT

policy:  # for items and suppliers that do not state their own
  lead_time_days: 7  # from placing an order until it can be sold
  review_days: 7  # between one order and the next
  objective: service  # or fill_rate for a share of units served, or cost for the least expected cost
  service_level: 0.95  # the chance of not running out between two deliveries
  shortage: lost  # demand that finds no stock is lost, or backordered

schedule:
  cron: "0 2 * * *"  # when `restock schedule` runs the job, in the time zone above

retention:
  runs: 3  # runs that keep all their rows
  days: 400  # how long runs, metrics and recommended orders stay
  outcome_days: 91  # how long what sold stays beside what was forecast

# compute:
#   workers: 4  # default: as many as the CPU limit allows
#   dask_scheduler: tcp://scheduler:8786

# monitor:
#   log_format: json  # or text
#   prometheus_file: restock.prom
#   webhook_url: ${RESTOCK_WEBHOOK_URL}  # hears of failed runs and critical alerts
#   stale_after_hours: 30  # default: worked out from the schedule

# report:
#   path: report.html  # each run refreshes this page
