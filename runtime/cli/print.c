/* Rows of text as an aligned table or as JSON. */
#include "cli/cli.h"

#include <stdio.h>

static bool is_number(const Rows *rows, guint column, const char *const *numbers) {
    return numbers && g_strv_contains(numbers, rows->names->pdata[column]);
}

char *cli_one_line(const char *given) {
    char *text = g_utf8_make_valid(given ? given : "", -1);
    for (char *at = text; *at; at++)
        if (g_ascii_iscntrl(*at))
            *at = ' ';
    return text;
}

/* Line 0 is the header. */
static char *shown(const Rows *rows, guint line, guint column) {
    return cli_one_line(line ? rows_cell(rows, line - 1, column) : rows->names->pdata[column]);
}

void cli_print_table(const Rows *rows, const char *const *numbers) {
    int *widths = g_new0(int, rows->names->len);
    for (guint line = 0; line <= rows->count; line++)
        for (guint column = 0; column < rows->names->len; column++) {
            g_autofree char *text = shown(rows, line, column);
            widths[column] = MAX(widths[column], (int)g_utf8_strlen(text, -1));
        }
    g_autoptr(GString) out = g_string_new(NULL);
    for (guint line = 0; line <= rows->count; line++) {
        g_string_truncate(out, 0);
        for (guint column = 0; column < rows->names->len; column++) {
            g_autofree char *text = shown(rows, line, column);
            int gap = widths[column] - (int)g_utf8_strlen(text, -1);
            int before = is_number(rows, column, numbers) ? gap : 0;
            g_string_append_printf(out, "%*s%s%*s  ", before, "", text, gap - before, "");
        }
        puts(g_strchomp(out->str));
    }
    g_free(widths);
}

void cli_print_json(const cJSON *value) {
    char *text = cJSON_Print(value);
    puts(text);
    cJSON_free(text);
}

void cli_add_texts(cJSON *object, const MdpcPair *pair) {
    for (; pair->name; pair++)
        cJSON_AddItemToObject(object, pair->name,
                              pair->value && *pair->value ? cJSON_CreateString(pair->value)
                                                          : cJSON_CreateNull());
}

void cli_add_counts(cJSON *object, const Counts *rows) {
    cJSON_AddNumberToObject(object, "rows_read", (double)rows->read);
    cJSON_AddNumberToObject(object, "rows_written", (double)rows->written);
    cJSON_AddNumberToObject(object, "rows_deleted", (double)rows->deleted);
    cJSON_AddNumberToObject(object, "rows_rejected", (double)rows->rejected);
}

void cli_print_rows(const Cli *cli, const Rows *rows, const char *const *numbers) {
    if (cli->format != FORMAT_JSON) {
        cli_print_table(rows, numbers);
        return;
    }
    g_autoptr(cJSON) all = cJSON_CreateArray();
    for (guint row = 0; row < rows->count; row++) {
        cJSON *object = cJSON_CreateObject();
        cJSON_AddItemToArray(all, object);
        for (guint column = 0; column < rows->names->len; column++) {
            const char *cell = rows_cell(rows, row, column);
            cJSON_AddItemToObject(object, rows->names->pdata[column],
                                  !cell                              ? cJSON_CreateNull()
                                  : is_number(rows, column, numbers) ? cJSON_CreateRaw(cell)
                                                                     : cJSON_CreateString(cell));
        }
    }
    cli_print_json(all);
}
