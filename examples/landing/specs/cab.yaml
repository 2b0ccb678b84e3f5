project: cab
platforms: [fabric]

connections:
  erp: {type: sqlserver, database: CabOps}
  lake: {type: lakehouse}
  ops: {type: warehouse}
control: {connection: ops, schema: mdpc}

environments:
  local:
    erp: {fixtures: ../fixtures}
  prod:
    erp: {fabric_id: "${ERP_CONNECTION_ID}"}
    schedules: true

pipelines:
  ingest_landing:
    source: erp
    target: {connection: lake, schema: cab_landing}
    parallel: 8
    schedule: {daily: ["09:00"], timezone: UTC}
    defaults:
      load: incremental
      watermark: LAST_MODIFIED_AT
      prune_days: 30
    tables:
      dbo.DRIVERSENTITY:
      dbo.TRIPSHEADERENTITY:
        write: latest
        archive: {path: "cab_landing/{table}/{YYYY}/{MM}/{DD}/{HH}/{mm}{ss}.parquet", keep_days: 90}
      ref.*: {load: full}
      open_trips:
        load: full
        query: SELECT TRIP_ID, DRIVER_ID FROM dbo.TRIPSHEADERENTITY WHERE STATUS = 'open'
