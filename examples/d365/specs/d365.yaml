project: d365
connections:
  fno: {type: odata, flavour: finance_operations}
  lake: {type: lakehouse}
platforms: [fabric]
environments:
  local:
    fno: {fixtures: ../fixtures}
  dev:
    fno:
      url: https://contoso.operations.dynamics.com/data
      tenant: ${D365_TENANT}
      client_id: ${D365_CLIENT_ID}
      client_secret: ${D365_CLIENT_SECRET}
      fabric_id: ${D365_CONNECTION}
pipelines:
  bronze:
    source: fno
    target: {connection: lake, schema: bronze}
    schedule: {every: 1h}
    defaults:
      load: incremental
      watermark: ModifiedDateTime
      add_columns: {_loaded_at: load_time}
    tables:
      CustomersV3: {deletes: soft}
      SalesOrderHeadersV2: {where: "SalesOrderStatus ne Microsoft.Dynamics.DataEntities.SalesStatus'Canceled'"}
      LegalEntities: {load: full}
