project: shop
connections:
  erp: {type: sqlserver}
  erp_us: {type: sqlserver}
  lake: {type: lakehouse}
  drop: {type: files}
