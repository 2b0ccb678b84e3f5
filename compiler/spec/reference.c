/* The table of keys as the reference page, docs/spec.md. */
#include "base/template.h"
#include "base/text.h"
#include "spec/keys.h"

static const char *value_text(const Shape *shape) {
    switch (shape->kind) {
    case V_RECORD:
        return format("[%s](#%s)", shape->title, text_replace(shape->title, " ", "-"));
    case V_LIST:
        return format("list: %s", value_text(shape->item));
    case V_MAP:
        return format("by name: %s", value_text(shape->item));
    default:
        return shape_describe(shape);
    }
}

static void print_record(GString *out, const Shape *record) {
    static const char *const rules[] = {[KEY_OPTIONAL] = "",
                                        [KEY_REQUIRED] = " Required.",
                                        [KEY_ADDS] = " Adds to `defaults`.",
                                        [KEY_OWN] = " Not for `defaults`."};
    g_string_append_printf(out, "\n### %s\n\n", record->title);
    if (record->toggle)
        g_string_append(out, "`true` takes the defaults, and `false` turns it off.\n\n");
    if (record->short_key)
        g_string_append_printf(out, "A single value stands for `%s`.\n\n", record->short_key);
    g_string_append(out, "| Key | Value | Meaning |\n|---|---|---|\n");
    for (const Key *key = record->keys; key->name; key++)
        g_string_append_printf(out, "| `%s` | %s | %s%s |\n", key->name, value_text(key->shape),
                               key->doc, rules[key->rule]);
    if (record->item)
        g_string_append_printf(out, "| a connection's name | %s | Where it is. |\n",
                               value_text(record->item));
}

static void print_within(GString *out, const Shape *shape, GHashTable *printed) {
    if (!shape || !g_hash_table_add(printed, (void *)shape))
        return;
    if (shape->kind == V_RECORD)
        print_record(out, shape);
    print_within(out, shape->item, printed);
    for (const Key *key = shape->keys; key && key->name; key++)
        print_within(out, key->shape, printed);
}

const char *spec_reference_page(void) {
    GString *out = g_string_new(template_text("docs/spec.md"));
    g_autoptr(GHashTable) printed = g_hash_table_new(NULL, NULL);
    print_within(out, &shape_project, printed);
    return arena_finish(out);
}
