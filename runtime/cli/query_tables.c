#include "cli/query_tables.h"

#include "base/json.h"
#include "sink/delta/delta.h"

typedef struct {
    GHashTable *names; /* in lower case: schema.name, or .name */
    bool all;          /* it asks what tables there are */
} Wanted;

static char *key_of(const char *schema, const char *name) {
    g_autofree char *key = g_strdup_printf("%s.%s", schema ? schema : "", name ? name : "");
    return g_ascii_strdown(key, -1);
}

static void collect(const cJSON *node, Wanted *wanted) {
    const char *type = json_text(node, "type"), *schema = json_text(node, "schema_name");
    if (g_strcmp0(type, "BASE_TABLE") == 0) {
        g_hash_table_add(wanted->names, key_of(schema, json_text(node, "table_name")));
        wanted->all |= schema && g_ascii_strcasecmp(schema, "information_schema") == 0;
    }
    wanted->all |= g_strcmp0(type, "SHOW_REF") == 0 && !json_member(node, "query");
    const cJSON *child;
    cJSON_ArrayForEach (child, node) {
        collect(child, wanted);
    }
}

static bool find_wanted(duckdb_connection connection, const char *sql, Wanted *wanted,
                        GError **error) {
    g_autofree char *text = duck_text(sql);
    g_autoptr(Rows) parsed =
        duck_rows(connection, error, "SELECT CAST(json_serialize_sql(%s) AS VARCHAR)", text);
    if (!parsed)
        return false;
    g_autoptr(cJSON) tree = cJSON_Parse(rows_cell(parsed, 0, 0));
    if (!tree)
        return fail(error, "the query is nested too deeply");
    if (g_strcmp0(json_text(tree, "error_type"), "parser") == 0)
        return fail(error, "%s", json_text(tree, "error_message"));
    if (cJSON_GetArraySize(json_member(tree, "statements")) != 1)
        return fail(error, "query only reads: give it one SELECT");
    collect(tree, wanted);
    return true;
}

static bool is_wanted(const Wanted *wanted, const char *schema, const char *name) {
    g_autofree char *key = key_of(schema, name);
    return g_hash_table_contains(wanted->names, key);
}

/* `owners` has, for each name that has a view by itself, the schema of its table. */
static bool attach_bare(duckdb_connection connection, const LakeTable *table, const char *scan,
                        bool named, GHashTable *owners, GError **error) {
    g_autofree char *key = key_of(NULL, table->name), *name = duck_name(table->name);
    const char *other = g_hash_table_lookup(owners, key);
    if (other && named)
        return fail(error, "there are tables named %s in both %s and %s: write schema.name",
                    table->name, other, table->schema);
    g_hash_table_insert(owners, g_steal_pointer(&key), table->schema);
    return other ? duck_run(connection, error, "DROP VIEW IF EXISTS temp.%s", name)
                 : duck_run(connection, error, "CREATE TEMP VIEW %s AS FROM %s", name, scan);
}

static bool attach(duckdb_connection connection, const LakeTable *table, const Wanted *wanted,
                   GHashTable *owners, GError **error) {
    bool bare = is_wanted(wanted, NULL, table->name);
    if (!wanted->all && !bare && !is_wanted(wanted, table->schema, table->name))
        return true;
    g_autoptr(Delta) delta = delta_read(connection, table->folder, error);
    if (!delta || !delta_exists(delta))
        return delta != NULL;
    g_autofree char *scan = delta_scan(delta);
    g_autofree char *schema = duck_name(table->schema), *name = duck_name(table->name);
    return duck_run(connection, error,
                    "CREATE SCHEMA IF NOT EXISTS memory.%s; CREATE VIEW memory.%s.%s AS FROM %s",
                    schema, schema, name, scan) &&
           (!(bare || wanted->all) || attach_bare(connection, table, scan, bare, owners, error));
}

bool query_attach_tables(const Lake *lake, duckdb_connection connection, const char *sql,
                         GError **error) {
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) owners = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Wanted wanted = {names, false};
    if (!find_wanted(connection, sql, &wanted, error))
        return false;
    g_autoptr(GPtrArray) tables = lake_tables(lake, error);
    for (guint i = 0; tables && i < tables->len; i++)
        if (!attach(connection, tables->pdata[i], &wanted, owners, error))
            return false;
    return tables != NULL;
}
