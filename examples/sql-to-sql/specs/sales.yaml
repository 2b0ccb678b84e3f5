project: sales
platforms: [adf]

connections:
  shop: {type: sqlserver, database: Shop}
  reporting: {type: azuresql, database: Reporting}
control: reporting

# ADF reads ${SHOP_PASSWORD} from the Key Vault, and signs in to Azure SQL as its managed identity.
environments:
  local:
    shop: {fixtures: ../fixtures}
  test:
    key_vault: "${KEY_VAULT_URL}"
    shop: &shop
      host: "${SHOP_HOST}"
      user: reader
      password: "${SHOP_PASSWORD}"
      integration_runtime: on-premises
    reporting: {host: "${REPORTING_HOST}", database: ReportingTest}
  prod:
    key_vault: "${KEY_VAULT_URL}"
    shop: *shop
    reporting: {host: "${REPORTING_HOST}"}
    schedules: true

pipelines:
  copy_sales:
    source: shop
    target: {connection: reporting, schema: sales}
    schedule: {every: 1h}
    defaults: {load: incremental, watermark: ModifiedAt, overlap: 15m}
    tables:
      dbo.Products: {load: full}
      dbo.Customers:
      dbo.Orders:
        deletes: hard
        reconcile: {sums: Amount}
