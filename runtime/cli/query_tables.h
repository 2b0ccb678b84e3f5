/* Makes the lake's tables known to a query. */
#pragma once

#include "run/lake.h"

/* Refuses anything but one SELECT, and makes a view of each table that it names: as schema.name,
 * and as name alone where only one schema has that. */
bool query_attach_tables(const Lake *, duckdb_connection, const char *sql, GError **);
