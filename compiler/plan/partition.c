/* Parallel reads of ranges of one column. The first part has no start and takes the NULLs, and the
 * last has no end, so the parts cover every row wherever the bounds fall. */
#include "plan/lower.h"

static const Type SECONDS = {T_DATETIME2, 0, 0};

const char *partition_bounds(const Lowering *lowering, Dialect dialect) {
    const Table *table = lowering->table;
    if (!table->partition.column)
        return "SELECT '' AS part_min, '' AS part_step";
    const char *column = source_field(dialect, table->partition.column);
    bool time = type_is_time(table->partition.column->type);
    const char *type = time ? sql_type(dialect, (Type){T_DATETIME2, 0, 7}) : "decimal(38,0)";
    const char *least = time ? format("SUBSTRING(%s, 1, 19)", sql_time_text(dialect, "least_value"))
                             : "CAST(least_value AS varchar(50))";
    const char *span = time ? sql_hours_between(dialect, "least_value", "most_value")
                            : "(most_value - least_value)";
    return format(
        "SELECT COALESCE(%s, '%s') AS part_min,\n"
        "    COALESCE(CAST(CAST(FLOOR(%s / %d) AS decimal(38,0)) AS varchar(50)), '0')"
        " AS part_step\n"
        "  FROM (SELECT CAST(MIN(%s) AS %s) AS least_value, CAST(MAX(%s) AS %s) AS most_value\n"
        "    %s) AS b",
        least, time ? "2000-01-01T00:00:00" : "0", span, table->partition.count, column, type,
        column, type, source_rows(lowering, dialect, NULL));
}

static const char *start_of(const Table *table, Dialect dialect, const char *part) {
    if (!type_is_time(table->partition.column->type))
        return format(
            "CAST('{{part_min}}' AS decimal(38,0)) + %s * CAST('{{part_step}}' AS decimal(38,0))",
            part);
    /* The last part's end is never used, and could lie beyond the year 9999. */
    const char *hours = format("%s %% %d * {{part_step}}", part, table->partition.count);
    return sql_time_add(dialect, "hour", hours,
                        format("CAST('{{part_min}}' AS %s)", sql_type(dialect, SECONDS)));
}

const char *partition_predicate(const Lowering *lowering, Dialect dialect) {
    const Table *table = lowering->table;
    const char *column = source_field(dialect, table->partition.column);
    return format("({{part}} = 0 OR %s >= %s)\n  AND ({{part}} = %d OR %s IS NULL OR %s < %s)",
                  column, start_of(table, dialect, "{{part}}"), table->partition.count - 1, column,
                  column, start_of(table, dialect, "({{part}} + 1)"));
}
