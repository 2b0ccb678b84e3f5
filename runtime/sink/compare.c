#include "sink/compare.h"

#include "base/files.h"

bool same_files(const GPtrArray *left, const GPtrArray *right) {
    bool same = left->len == right->len;
    for (guint i = 0; same && i < left->len; i++)
        same = files_identical(left->pdata[i], right->pdata[i]);
    return same;
}

bool same_rows(duckdb_connection connection, const char *left, const char *right,
               const Schema *schema, bool *same, GError **error) {
    g_autofree char *names = schema->len ? schema_names(schema) : g_strdup("true");
    g_autofree char *both = g_strdup_printf("(SELECT %s, 1 AS _mdpc_side FROM %s UNION ALL "
                                            "SELECT %s, -1 FROM %s)",
                                            names, left, names, right);
    /* A sum of hashes finds nearly every difference, in one pass and with no memory. */
    gint64 differs;
    bool ok = duck_integer(connection, &differs, error,
                           "SELECT count(*) FROM (SELECT DISTINCT n, total FROM ("
                           "SELECT count(*) n, sum(hash(%s)) total FROM %s UNION ALL "
                           "SELECT count(*), sum(hash(%s)) FROM %s)) HAVING count(*) > 1",
                           names, left, names, right) &&
              (differs || duck_integer(connection, &differs, error,
                                       "SELECT 1 FROM %s GROUP BY %s "
                                       "HAVING sum(_mdpc_side) <> 0 LIMIT 1",
                                       both, names));
    *same = ok && !differs;
    return ok;
}
