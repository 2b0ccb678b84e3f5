#include "emit/c/text.h"

#include "base/text.h"

static void append_escaped(GString *out, const char *c, int indent) {
    if (*c == '\n') {
        g_string_append(out, c[1] ? "\\n\"\n" : "\\n");
        for (int i = 0; c[1] && i <= indent; i++)
            g_string_append_c(out, i < indent ? ' ' : '"');
    } else if (*c == '"' || *c == '\\' || *c == '?') { /* `?` could start a trigraph */
        g_string_append_c(g_string_append_c(out, '\\'), *c);
    } else {
        g_string_append_printf(out, "\\%03o", (unsigned char)*c);
    }
}

static bool is_plain(char c) {
    return c >= ' ' && c <= '~' && c != '"' && c != '\\' && c != '?';
}

void c_literal(GString *out, const char *text, int indent) {
    if (!text) {
        g_string_append(out, "NULL");
        return;
    }
    g_string_append_c(out, '"');
    while (*text) {
        const char *end = text;
        while (is_plain(*end))
            end++;
        g_string_append_len(out, text, end - text);
        if (*end)
            append_escaped(out, end++, indent);
        text = end;
    }
    g_string_append_c(out, '"');
}

void c_comment(GString *out, const char *text) {
    g_string_append(out, "/* ");
    /* Without stars, question marks and backslashes nothing can end the comment early. */
    for (; *text; text++)
        g_string_append_c(out, is_plain(*text) && *text != '*' ? *text : '_');
    g_string_append(out, " */\n");
}

void c_literals(GString *out, Strings list) {
    g_string_append(out, "(const char *const[]){");
    EACH (text, list) {
        c_literal(out, *text, 0);
        g_string_append(out, ", ");
    }
    g_string_append(out, "NULL}");
}

void c_field(GString *out, int indent, const char *name, const char *text) {
    if (!text)
        return;
    g_string_append(out, format("%*s.%s = ", indent, "", name));
    c_literal(out, text, indent + 4);
    g_string_append(out, ",\n");
}

const char *c_name(GHashTable *taken, const char *text) {
    char *name = arena_copy(text);
    for (char *c = name; *c; c++)
        *c = (char)(g_ascii_isalnum(*c) ? g_ascii_tolower(*c) : '_');
    while (g_hash_table_contains(taken, name))
        name = format("%s_%s", name, text_digest(text, 6));
    g_hash_table_add(taken, name);
    return name;
}
