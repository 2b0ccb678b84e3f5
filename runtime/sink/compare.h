/* Whether two sets of rows are the same. A yes is always exact. */
#pragma once

#include "sink/schema.h"

/* Whether the two lists hold files with the same bytes, in the same order. */
bool same_files(const GPtrArray *, const GPtrArray *);

/* Whether two FROM items have the same rows, each as often, in these columns. */
bool same_rows(duckdb_connection, const char *left, const char *right, const Schema *, bool *same,
               GError **);
