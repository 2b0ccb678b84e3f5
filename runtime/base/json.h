/* Short forms for cJSON. */
#pragma once

#include <cJSON.h>
#include <glib.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(cJSON, cJSON_Delete)

/* A member that is absent or null is NULL, as is any member of NULL. */
static inline cJSON *json_member(const cJSON *object, const char *key) {
    cJSON *member = cJSON_GetObjectItemCaseSensitive(object, key);
    return cJSON_IsNull(member) ? NULL : member;
}

static inline const char *json_text(const cJSON *object, const char *key) {
    return cJSON_GetStringValue(json_member(object, key));
}

static inline gint64 json_integer(const cJSON *object, const char *key) {
    const cJSON *member = json_member(object, key);
    double value = cJSON_IsNumber(member) ? member->valuedouble : 0;
    return value > -0x1p63 && value < 0x1p63 ? (gint64)value : 0;
}

/* One line of JSON. Free it. */
static inline char *json_print(const cJSON *value) {
    char *printed = cJSON_PrintUnformatted(value);
    char *copy = g_strdup(printed);
    cJSON_free(printed);
    return copy;
}
