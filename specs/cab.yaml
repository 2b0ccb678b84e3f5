# A landing pipeline for a cab company. `mdpc run specs/` loads it from the made-up rows in fixtures/.
project: cab

connections:
  erp: {type: sqlserver, database: CabOps}
  lake: {type: lakehouse}

environments:
  local:
    erp: {fixtures: fixtures}
  dev: # mdpc run specs/ --env dev
    erp: {host: "${ERP_HOST}", user: "${ERP_USER}", password: "${ERP_PASSWORD}"}

pipelines:
  ingest_landing:
    source: erp
    target: {connection: lake, schema: cab_landing}
    parallel: 8
    schedule: {daily: ["09:00"], timezone: UTC}
    defaults:
      load: incremental
      watermark: {column: LAST_MODIFIED_AT, type: datetime2(7)}
      prune_days: 30
      write: latest
      archive: {path: "cab_landing/{table}/{YYYY}/{MM}/{DD}/{HH}/{mm}{ss}.parquet", keep_days: 90}
    tables:
      dbo.DRIVERSENTITY: {load: full, write: replace}
      dbo.TRIPSHEADERENTITY:
      dbo.TRIPSLINEENTITY:
