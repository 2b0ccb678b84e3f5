"""The source table that most of these tests start from."""

BY_TIME = {"load": "incremental", "watermark": {"column": "at", "type": "datetime2(6)"}}
MERGED = BY_TIME | {"keys": ["id"]}


def create_orders(server, *names):
    """Two rows a month apart, so that an incremental run reads only the second again."""
    for name in names:
        server.execute(f"""
            CREATE TABLE {name} (id int PRIMARY KEY, amount decimal(9,2) NULL,
                note varchar(20) NULL, at datetime2(6) NULL);
            INSERT {name} VALUES (1, 10, 'old', '2024-01-01'), (2, 20, 'new', '2024-02-01')""")


def add_order(server, table, id, at="2024-02-02"):
    server.execute(f"INSERT {table} (id, amount, at) VALUES ({id}, 5, '{at}')")
