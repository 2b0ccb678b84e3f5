#include "spec/values.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

static const struct {
    char letter;
    int seconds;
} units[] = {{'d', DAY}, {'h', HOUR}, {'m', MINUTE}, {'s', 1}, {'w', 7 * DAY}};

int boolean_parse(const char *text) {
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on"};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (g_ascii_strcasecmp(text, words[i]) == 0)
            return (int)i % 2;
    return -1;
}

static int unit_seconds(char letter) {
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
        if (units[i].letter == letter)
            return units[i].seconds;
    return 0;
}

int64_t duration_parse(const char *text) {
    if (strcmp(text, "0") == 0)
        return 0;
    int64_t seconds = 0;
    do {
        size_t digits = strspn(text, DIGITS);
        const char *unit = text + digits + (text[digits] == ' ');
        if (digits == 0 || digits > 9 || !unit_seconds(*unit) || seconds > INT64_MAX / 2)
            return -1;
        seconds += strtoll(text, NULL, 10) * unit_seconds(*unit);
        text = unit + 1 + (unit[1] == ' ');
    } while (*text);
    return seconds;
}

const char *duration_text(int64_t seconds) {
    size_t i = 0;
    while (units[i].seconds > 1 && (seconds == 0 || seconds % units[i].seconds))
        i++;
    return format("%" PRId64 "%c", seconds / units[i].seconds, units[i].letter);
}

Type number_type(const char *text) {
    const char *start = text + (*text == '-');
    size_t whole = strspn(start, DIGITS);
    size_t scale = start[whole] == '.' ? strspn(start + whole + 1, DIGITS) : 0;
    if (!whole || start[whole + (scale ? scale + 1 : 0)] || whole + scale > 38)
        return (Type){0};
    if (g_ascii_string_to_signed(text, 10, INT64_MIN, INT64_MAX, NULL, NULL))
        return (Type){T_BIGINT, 0, 0};
    return (Type){T_DECIMAL, (int)(whole + scale), (int)scale};
}

/* A zone is applied only for a column that has one: any other column's own zone is unknown. */
static const char *time_mark(const char *text, bool zoned) {
    static GRegex *spelling;
    if (!spelling)
        spelling =
            g_regex_new("^(\\d{4}-\\d\\d-\\d\\d)(?:[T ](\\d\\d:\\d\\d)(?:(:\\d\\d)(\\.\\d{1,7})?)?"
                        " ?(Z|[+-]\\d\\d(?::?\\d\\d)?)?)?$",
                        0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(spelling, text, 0, &match))
        return NULL;
    const char *parts[] = {NULL, "", "00:00", ":00", "", "Z"};
    for (int i = 1; i < (int)G_N_ELEMENTS(parts); i++) {
        const char *part = arena_take(g_match_info_fetch(match, i));
        parts[i] = part && *part ? part : parts[i];
    }
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(
        format("%sT%s%s%s", parts[1], parts[2], parts[3], parts[5]), NULL);
    if (!time || (!zoned && g_date_time_get_utc_offset(time) != 0))
        return NULL;
    g_autoptr(GDateTime) utc = g_date_time_to_utc(time);
    if (!utc)
        return NULL;
    g_autofree char *rest = g_date_time_format(utc, "%m-%dT%H:%M:%S");
    return format("%04d-%s%s", g_date_time_get_year(utc), rest, parts[4]);
}

static const char *rowversion_mark(const char *text) {
    bool hexadecimal = g_ascii_strncasecmp(text, "0x", 2) == 0;
    guint64 value = 0;
    if (!g_ascii_string_to_unsigned(hexadecimal ? text + 2 : text, hexadecimal ? 16 : 10, 0,
                                    G_MAXUINT64, &value, NULL))
        return NULL;
    return format("0x%016" PRIX64, (uint64_t)value);
}

const char *mark_parse(const char *text, Type watermark) {
    if (type_is_time(watermark))
        return time_mark(text, watermark.base == T_DATETIMEOFFSET);
    if (watermark.base == T_ROWVERSION)
        return rowversion_mark(text);
    BaseType base = number_type(text).base;
    bool fits = base == T_BIGINT || (base == T_DECIMAL && type_family(watermark) == F_DECIMAL);
    return fits ? text : NULL;
}

const char *hole_marker_in(const char *text) {
    for (const char *open = strchr(text, '{'); open; open = strchr(open + 1, '{')) {
        if (open[1] != '{')
            continue;
        size_t length = strspn(open + 2, G_CSET_a_2_z G_CSET_A_2_Z DIGITS "_");
        if (length && strncmp(open + 2 + length, "}}", 2) == 0)
            return arena_copy_n(open, length + 4);
    }
    return NULL;
}
