/* A stored watermark, as SSMS, a pipeline or Excel has spelled it. */
#include "base/text.h"
#include "import/import.h"

#include <stdlib.h>
#include <string.h>

static const char MOMENT[] =
    "^(?J)(?:(?<year>\\d{4})[-/.](?<month>\\d\\d?)[-/.](?<day>\\d\\d?)"
    "|(?<first>\\d\\d?)[-/.](?<second>\\d\\d?)[-/.](?<year>\\d{4})"
    "|(?<day>\\d\\d?)[- ](?<named>[a-z]{3})[a-z]*[- ](?<year>\\d{4})"
    "|(?<named>[a-z]{3})[a-z]* +(?<day>\\d\\d?),? (?<year>\\d{4}))"
    "(?:(?:T|,? +)(?<hour>\\d\\d?):(?<minute>\\d\\d)(?::(?<seconds>\\d\\d)"
    "(?:[.,](?<fraction>\\d{1,7})\\d*)?)? ?(?<half>[AP]M)? ?(?:Z|UTC|(?<zone>[-+]\\d\\d(?::?\\d\\d)?))?)?$";

static const char *group(const GMatchInfo *match, const char *name) {
    const char *text = arena_take(g_match_info_fetch_named(match, name));
    return text ? text : "";
}

static int number(const GMatchInfo *match, const char *name) {
    return (int)strtol(group(match, name), NULL, 10);
}

static int month_named(const char *name) {
    static const char months[] = " jan feb mar apr may jun jul aug sep oct nov dec";
    const char *found = strstr(months, format(" %s", text_fold(name)));
    return found ? (int)(found - months) / 4 + 1 : 0;
}

/* False where either order gives a date, and they differ. */
static bool find_day_and_month(const GMatchInfo *match, DateOrder order, int *day, int *month) {
    if (*group(match, "day")) {
        *day = number(match, "day");
        *month =
            *group(match, "named") ? month_named(group(match, "named")) : number(match, "month");
        return true;
    }
    int first = number(match, "first"), second = number(match, "second");
    bool day_first = order == ORDER_DAY_FIRST || (order == ORDER_UNKNOWN && first > 12);
    *day = day_first ? first : second;
    *month = day_first ? second : first;
    return order != ORDER_UNKNOWN || first > 12 || second > 12 || first == second;
}

static ImportedMark read_moment(const GMatchInfo *match, DateOrder order) {
    int day = 0, month = 0, hour = number(match, "hour");
    if (!find_day_and_month(match, order, &day, &month))
        return (ImportedMark){.problem = "could have the day or the month first",
                              .help = "say which with --date-order dmy or --date-order mdy"};
    const char *half = text_fold(group(match, "half")), *offset = group(match, "zone");
    if (*half)
        hour = hour < 1 || hour > 12 ? -1 : hour % 12 + (*half == 'p' ? 12 : 0);
    g_autoptr(GTimeZone) zone = g_time_zone_new_identifier(*offset ? offset : "Z");
    g_autoptr(GDateTime) local =
        zone ? g_date_time_new(zone, number(match, "year"), month, day, hour,
                               number(match, "minute"), number(match, "seconds"))
             : NULL;
    g_autoptr(GDateTime) utc = local ? g_date_time_to_utc(local) : NULL;
    if (!utc)
        return (ImportedMark){.problem = order == ORDER_UNKNOWN
                                             ? "is not a valid date"
                                             : "is not a valid date in that order"};
    const char *fraction = group(match, "fraction");
    bool whole = fraction[strspn(fraction, "0")] == '\0';
    return (ImportedMark){.text = format("%04d-%s%s%s", g_date_time_get_year(utc),
                                         arena_take(g_date_time_format(utc, "%m-%dT%H:%M:%S")),
                                         whole ? "" : ".", whole ? "" : fraction),
                          .type = type_parse(*offset ? "datetimeoffset" : "datetime2")};
}

ImportedMark import_mark(const char *value, DateOrder order) {
    static GRegex *moment;
    if (!moment)
        moment = g_regex_new(MOMENT, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (g_regex_match(moment, value, 0, &match))
        return read_moment(match, order);
    if (g_regex_match_simple("^-?[0-9]+(\\.[0-9]+)?$", value, 0, 0))
        return (ImportedMark){value, type_parse(strchr(value, '.') ? "decimal(38,10)" : "bigint"),
                              NULL, NULL};
    if (g_regex_match_simple("^0x[0-9a-f]{16}$", value, G_REGEX_CASELESS, 0))
        return (ImportedMark){.text = format("0x%s", arena_take(g_ascii_strup(value + 2, -1))),
                              .type = {.base = T_ROWVERSION}};
    return (ImportedMark){
        .problem = "is not a date with a four-digit year, a plain number or a rowversion",
        .help = "Excel cuts times and long numbers when it saves them: export the table again"};
}
