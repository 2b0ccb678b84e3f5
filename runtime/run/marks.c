#include "run/marks.h"

#include "source/source.h"

#include <string.h>

static char *parse_time(const char *text, bool whole_seconds) {
    static const char midnight[] = "0000-00-00T00:00:00";
    if (!g_regex_match_simple(
            "^\\d{4}-\\d\\d-\\d\\d([T ]\\d\\d:[0-5]\\d(:[0-5]\\d(\\.\\d{1,7})?)?Z?)?\\z", text,
            G_REGEX_RAW, 0) ||
        (whole_seconds && strchr(text, '.')))
        return NULL;
    size_t length = strcspn(text, "Z");
    g_autofree char *mark =
        g_strdup_printf("%.*s%s", (int)length, text, midnight + MIN(length, strlen(midnight)));
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(g_strdelimit(mark, " ", 'T'), utc);
    return time ? g_steal_pointer(&mark) : NULL;
}

char *mark_parse(MdpcMark kind, const char *text, bool whole_seconds, GError **error) {
    char *mark = NULL;
    const char *expected = "expected, as the table has no watermark";
    if (kind == MDPC_MARK_TIME) {
        mark = parse_time(text, whole_seconds);
        expected = whole_seconds
                       ? "a time in whole seconds, such as 2025-01-31 or 2025-01-31T09:30:00"
                       : "a time such as 2025-01-31 or 2025-01-31T09:30:00.123";
    } else if (kind == MDPC_MARK_NUMBER) {
        if (g_regex_match_simple("^-?\\d{1,38}(\\.\\d{1,38})?\\z", text, G_REGEX_RAW, 0))
            mark = g_strdup(text);
        expected = "a plain number";
    } else if (kind == MDPC_MARK_ROWVERSION) {
        if (g_regex_match_simple("^0x[0-9A-Fa-f]{16}\\z", text, G_REGEX_RAW, 0))
            (mark = g_ascii_strup(text, -1))[1] = 'x';
        expected = "a rowversion: 0x and 16 hexadecimal digits";
    }
    if (!mark)
        fail(error, "'%s' is not %s", text, expected);
    return mark;
}

int mark_compare(MdpcMark kind, const char *a, const char *b) {
    if (kind != MDPC_MARK_NUMBER)
        return strcmp(a, b);
    long double left = strtold(a, NULL), right = strtold(b, NULL);
    return (left > right) - (left < right);
}

const MdpcBinding *binding_find(const MdpcProgram *program, const char *environment,
                                const MdpcTable *table, GError **error) {
    for (const MdpcEnvironment *each = program->environments; each && each->name; each++)
        for (const MdpcBinding *binding = each->bindings; binding && binding->connection; binding++)
            if (g_str_equal(each->name, environment) &&
                g_str_equal(binding->connection, table->source) &&
                (binding->fixtures || binding->host || binding->url))
                return binding;
    fail(error,
         "environment '%s' does not say where the source '%s' is: give it `fixtures` or a `host` "
         "under environments.%s.%s",
         environment, table->source, environment, table->source);
    return NULL;
}

char *fingerprint_of(const MdpcTable *table, const MdpcBinding *binding, GError **error) {
    g_autofree char *identity = source_identity(binding, error);
    if (!identity)
        return NULL;
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, identity, -1);
    return g_strdup_printf("%s-%.16s", table->fingerprint ? table->fingerprint : "", digest);
}
