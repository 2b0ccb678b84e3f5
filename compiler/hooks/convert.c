#include "hooks/convert.h"

#include "base/text.h"

void convert_to_lua(lua_State *lua, const Shape *shape, const Node *node) {
    luaL_checkstack(lua, 2, NULL);
    if (node->kind == NODE_NULL || node->kind == NODE_BAD)
        lua_pushnil(lua);
    else if (shape->kind == V_BOOLEAN)
        lua_pushboolean(lua, node->number != 0);
    else if (shape->kind == V_INTEGER)
        lua_pushinteger(lua, node->number);
    else if (node->kind == NODE_SCALAR)
        lua_pushstring(lua, node->text);
    else
        lua_createtable(lua, node->items.n, node->entries.n);
    for (int i = 0; i < node->items.n; i++) {
        convert_to_lua(lua, shape->item, node->items.v[i]);
        lua_rawseti(lua, -2, i + 1);
    }
    EACH (entry, node->entries) {
        convert_to_lua(lua, shape->keys ? shape_key(shape, entry->key)->shape : shape->item,
                       entry->value);
        lua_setfield(lua, -2, entry->key);
    }
}

static const char *copy_text(lua_State *lua) {
    size_t length = 0;
    const char *text = luaL_tolstring(lua, -1, &length);
    if (!g_utf8_validate_len(text, length, NULL))
        luaL_error(lua, "a setting holds text that is not UTF-8");
    sandbox_charge(lua, 2 * length);
    text = arena_copy_n(text, length);
    lua_pop(lua, 1);
    return text;
}

static Node *from_lua(lua_State *lua, Pos pos, int depth);

/* As in a YAML list of tables, a table with both parts is its items and then one mapping. */
static Node *from_table(lua_State *lua, Pos pos, int depth) {
    Node *list = node_new(NODE_LIST, pos), *map = node_new(NODE_MAP, pos);
    int count = library_sorted_keys(lua, -1);
    for (int i = 1; i <= count; i++) {
        int type = lua_rawgeti(lua, -1, i);
        const char *key = type == LUA_TNUMBER ? NULL : copy_text(lua);
        lua_rawget(lua, -3);
        Node *value = from_lua(lua, pos, depth + 1);
        if (key)
            node_add(map, key, pos, value);
        else
            (void)PUSH(list->items, value);
        lua_pop(lua, 1);
    }
    lua_pop(lua, 1);
    if (list->items.n && map->entries.n)
        (void)PUSH(list->items, map);
    return list->items.n ? list : map;
}

static Node *from_lua(lua_State *lua, Pos pos, int depth) {
    if (depth > MOST_DEPTH)
        luaL_error(lua, "a setting holds itself, or is nested more than %d deep", MOST_DEPTH);
    luaL_checkstack(lua, LUA_MINSTACK, NULL);
    sandbox_charge(lua, 3 * sizeof(Node));
    int type = lua_type(lua, -1);
    if (type == LUA_TNIL)
        return node_new(NODE_NULL, pos);
    if (type == LUA_TTABLE)
        return from_table(lua, pos, depth);
    if (type > LUA_TTABLE)
        luaL_error(lua, "a setting holds %s, where it takes text, a number, a boolean or a table",
                   type == LUA_TFUNCTION ? "a function" : "a part of the catalog or the plan");
    return node_scalar(copy_text(lua), type != LUA_TSTRING, pos);
}

Node *convert_from_lua(lua_State *lua, Pos pos) {
    sandbox_of(lua)->line = pos.line;
    return from_lua(lua, pos, 1);
}

static bool keep_entries(Node *edited, const Node *old) {
    Node *ordered = node_new(NODE_MAP, edited->pos);
    bool same = true;
    EACH (entry, old->entries) {
        const Entry *now = node_entry(edited, entry->key);
        Node *value = now ? convert_keep_unchanged(now->value, entry->value) : NULL;
        same &= value == entry->value || (!now && entry->value->kind == NODE_NULL);
        if (value)
            node_add(ordered, entry->key, value == entry->value ? entry->pos : now->pos, value);
    }
    EACH (entry, edited->entries) {
        if (!node_entry(old, entry->key)) {
            node_add(ordered, entry->key, entry->pos, entry->value);
            same = false;
        }
    }
    edited->entries = ordered->entries;
    return same;
}

Node *convert_keep_unchanged(Node *edited, Node *old) {
    if (!old || edited->kind != old->kind || edited->faulty)
        return edited;
    bool same = text_equal(edited->text, old->text) && edited->items.n == old->items.n;
    for (int i = 0; i < MIN(edited->items.n, old->items.n); i++) {
        edited->items.v[i] = convert_keep_unchanged(edited->items.v[i], old->items.v[i]);
        same &= edited->items.v[i] == old->items.v[i];
    }
    if (edited->kind == NODE_MAP)
        same &= keep_entries(edited, old);
    return same ? old : edited;
}
