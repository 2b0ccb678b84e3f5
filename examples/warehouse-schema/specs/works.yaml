project: works
platforms: [fabric]

connections:
  works: {type: azuresql, database: Works}
  dw: {type: warehouse}
control: dw

environments:
  local:
    works: {fixtures: ../fixtures}
  prod:
    works:
      fabric_id: "${WORKS_CONNECTION_ID}"
      host: "${WORKS_HOST}" # The login is for `mdpc discover`; Fabric uses its own connection.
      user: reader
      password: "${WORKS_PASSWORD}"

pipelines:
  load_sales:
    source: works
    target: {connection: dw, schema: dbo}
    defaults:
      name: "AW_{table}"
      add_columns: {_loaded_at: load_time}
      exclude: [CardNumber]
    tables: [Sales.*]
    exclude_tables: [Sales.ImportLog]
