# mdpc run specs/      loads the fixtures into a local lake, .mdpc/local/
# mdpc query specs/ "SELECT * FROM landing.Orders"
# mdpc discover specs/ records the source's tables, after which check knows every column
# mdpc build specs/    writes Fabric items, ADF JSON and a C program to dist/
project: starter

connections:
  shop: {type: sqlserver, database: Shop}
  lake: {type: lakehouse}

environments:
  local:
    shop: {fixtures: ../fixtures}
  # To read a server, fill this in and add `--env dev`:
  # dev:
  #   shop: {host: sql.example.com, user: reader, password: "${SHOP_PASSWORD}"}

pipelines:
  ingest:
    source: shop
    target: {connection: lake, schema: landing}
    tables:
      # Read whole and replaced on each run.
      dbo.Products:
        load: full
      # Only rows changed since the last run are read, and merged in by key.
      dbo.Orders:
        load: incremental
        keys: [OrderId]
        watermark: {column: ModifiedAt, type: datetime2(7)}
