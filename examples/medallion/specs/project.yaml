project: medallion
platforms: [fabric]

connections:
  erp: {type: sqlserver, database: Shop}
  lake: lakehouse

channels:
  team: teams

environments:
  local:
    erp: {fixtures: ../fixtures}

pipelines:
  bronze:
    source: erp
    target: {connection: lake, schema: bronze}
    schedule: {daily: ["05:00"]}
    notify: {to: team, when: [failure, drift, stale, anomaly], stale_after: 3d}
    defaults:
      load: incremental
      watermark: ModifiedAt
      deletes: soft
    tables:
      dbo.Customers: {write: history}
      dbo.Orders:

  # With no schedule of its own, a pipeline runs after those that load its inputs.
  silver:
    target: {connection: lake, schema: silver}
    notify: team
    defaults:
      naming: snake_case
    tables:
      customers:
        derive: bronze.Customers
        exclude: [Email]
        columns: {CustomerName: name}
        tests: [{unique: customer_id}, {not_null: country}]
      orders:
        derive: bronze.Orders
        write: merge
        columns:
          OrderedAt: {name: order_date, cast: date}
        tests:
          - accepted_values: {column: status, values: [open, paid, cancelled]}
            action: quarantine
          - references: {columns: customer_id, table: silver.customers, to: customer_id}
            action: quarantine

  gold:
    target: {connection: lake, schema: gold}
    notify: team
    tables:
      daily_sales:
        derive: {from: [silver.orders, silver.customers], sql: gold/daily_sales.sql}
        tests: [{unique: [order_date, country]}, {row_count: {min: 1}}]
