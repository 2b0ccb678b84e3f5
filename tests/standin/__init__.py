"""A stand-in for SQL Server: the TDS protocol in front of a small, strict T-SQL engine."""
