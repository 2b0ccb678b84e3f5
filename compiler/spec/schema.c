/* The table of keys as a JSON Schema, for editors. */
#include "base/text.h"
#include "spec/keys.h"

#include <cJSON.h>

static cJSON *schema_of(const Shape *, cJSON *definitions);

static cJSON *typed(const char *type) {
    cJSON *schema = cJSON_CreateObject();
    cJSON_AddStringToObject(schema, "type", type);
    return schema;
}

static cJSON *either(cJSON *first, cJSON *second) {
    if (!cJSON_HasObjectItem(first, "anyOf")) {
        cJSON *choice = cJSON_CreateObject();
        cJSON_AddItemToArray(cJSON_AddArrayToObject(choice, "anyOf"), first);
        first = choice;
    }
    cJSON_AddItemToArray(cJSON_GetObjectItem(first, "anyOf"), second);
    return first;
}

/* Editors see numbers and booleans where mdpc sees text. */
static cJSON *text_schema(const char *pattern) {
    cJSON *schema = cJSON_CreateObject();
    const char *const types[] = {"string", "number", "boolean"};
    cJSON_AddItemToObject(schema, "type", cJSON_CreateStringArray(types, G_N_ELEMENTS(types)));
    if (pattern)
        cJSON_AddStringToObject(schema, "pattern", pattern);
    return schema;
}

static cJSON *integer_schema(const Shape *shape) {
    cJSON *schema = typed("integer");
    cJSON_AddNumberToObject(schema, "minimum", (double)shape->min);
    if (shape->max)
        cJSON_AddNumberToObject(schema, "maximum", (double)shape->max);
    return schema;
}

static cJSON *choice_schema(const Shape *shape) {
    cJSON *schema = cJSON_CreateObject(), *words = cJSON_AddArrayToObject(schema, "enum");
    for (const char *const *choice = shape->choices; *choice; choice++) {
        cJSON_AddItemToArray(words, cJSON_CreateString(*choice));
        if (text_equal(*choice, "off")) /* which YAML 1.1 reads as false */
            cJSON_AddItemToArray(words, cJSON_CreateFalse());
    }
    return schema;
}

static cJSON *array_of(cJSON *item, int64_t least) {
    cJSON *schema = typed("array");
    cJSON_AddItemToObject(schema, "items", item);
    if (least)
        cJSON_AddNumberToObject(schema, "minItems", (double)least);
    return schema;
}

static cJSON *map_schema(const Shape *shape, cJSON *definitions) {
    cJSON *schema = typed("object");
    cJSON_AddItemToObject(schema, "propertyNames", schema_of(shape->key, definitions));
    cJSON_AddItemToObject(schema, "additionalProperties",
                          either(schema_of(shape->item, definitions), typed("null")));
    if (!shape->listable)
        return schema;
    schema = either(schema, text_schema(NULL));
    return either(schema, array_of(cJSON_Duplicate(schema, true), 0));
}

static cJSON *record_schema(const Shape *shape, cJSON *definitions) {
    cJSON *schema = typed("object"), *properties = cJSON_AddObjectToObject(schema, "properties");
    cJSON *required = cJSON_AddArrayToObject(schema, "required");
    for (const Key *key = shape->keys; key->name; key++) {
        cJSON *property = schema_of(key->shape, definitions);
        if (key->rule == KEY_REQUIRED)
            cJSON_AddItemToArray(required, cJSON_CreateString(key->name));
        else
            property = either(property, typed("null"));
        cJSON_AddStringToObject(property, "description", key->doc);
        cJSON_AddItemToObject(properties, key->name, property);
    }
    cJSON_AddItemToObject(schema, "additionalProperties",
                          shape->item ? schema_of(shape->item, definitions) : cJSON_CreateFalse());
    if (shape->short_key)
        schema = either(schema, schema_of(shape_key(shape, shape->short_key)->shape, definitions));
    return shape->toggle ? either(schema, typed("boolean")) : schema;
}

static cJSON *reference_to(const Shape *record, cJSON *definitions) {
    const char *name = text_replace(record->title, " ", "_");
    if (!cJSON_HasObjectItem(definitions, name))
        cJSON_AddItemToObject(definitions, name, record_schema(record, definitions));
    cJSON *schema = cJSON_CreateObject();
    cJSON_AddStringToObject(schema, "$ref", format("#/definitions/%s", name));
    return schema;
}

static cJSON *schema_of(const Shape *shape, cJSON *definitions) {
    switch (shape->kind) {
    case V_BOOLEAN:
        return typed("boolean");
    case V_INTEGER:
        return integer_schema(shape);
    case V_DURATION:
        return text_schema("^(0|([0-9]+ ?[smhdw] ?)+)$");
    case V_CHOICE:
        return choice_schema(shape);
    case V_LIST:
        return either(array_of(schema_of(shape->item, definitions), shape->min),
                      schema_of(shape->item, definitions));
    case V_MAP:
        return map_schema(shape, definitions);
    case V_RECORD:
        return reference_to(shape, definitions);
    default:
        return text_schema(shape->pattern);
    }
}

const char *spec_json_schema(void) {
    cJSON *definitions = cJSON_CreateObject();
    cJSON *schema = record_schema(&shape_project, definitions);
    cJSON_AddStringToObject(schema, "$schema", "http://json-schema.org/draft-07/schema#");
    cJSON_AddStringToObject(schema, "title", "A file of an mdpc spec");
    cJSON_AddTrueToObject(cJSON_AddObjectToObject(schema, "patternProperties"), "^x-");
    cJSON_AddItemToObject(schema, "definitions", definitions);
    char *printed = cJSON_Print(schema);
    const char *text = format("%s\n", printed);
    cJSON_free(printed);
    cJSON_Delete(schema);
    return text;
}
