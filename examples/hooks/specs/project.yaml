# Three hooks at work on a database that keeps a copy of each table for each company.
project: companies
connections:
  erp: {type: sqlserver, database: Nav}
  lake: {type: lakehouse}
environments:
  local:
    erp: {fixtures: ../fixtures}
hooks:
  - companies.lua
  - naming.lua
  - personal_data.lua
pipelines:
  ingest:
    source: erp
    target: {connection: lake, schema: nav}
    tables:
      # Without `exclude`, personal_data.lua fails the build.
      dbo.tblSalesPerson: {exclude: [E-Mail, Birth Date]}
