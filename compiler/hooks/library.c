/* Lua's standard library, less what reaches outside, and with what varies between runs replaced:
 * the order of keys, addresses, and the random pivots of table.sort(). */
#include "hooks/sandbox.h"
#include "spec/names.h"

#include <lualib.h>
#include <string.h>

enum { MOST_TEXT = 4096 };

/* Sorting */

/* Whether the lower of the two values on top of the stack goes before the upper. */
typedef bool Before(lua_State *);

static void copy_item(lua_State *lua, int from, lua_Integer index, int to, lua_Integer place) {
    lua_rawgeti(lua, from, index);
    lua_rawseti(lua, to, place);
}

/* A stable merge sort of list[low..high), through the table on top of the stack. */
static void sort_range(lua_State *lua, int list, lua_Integer low, lua_Integer high,
                       Before *before) {
    if (high - low < 2)
        return;
    lua_Integer middle = low + (high - low) / 2;
    int spare = lua_gettop(lua);
    sort_range(lua, list, low, middle, before);
    sort_range(lua, list, middle, high, before);
    for (lua_Integer i = low; i < middle; i++)
        copy_item(lua, list, i, spare, i - low + 1);
    for (lua_Integer left = low, right = middle, place = low; left < middle; place++) {
        lua_rawgeti(lua, list, right);
        lua_rawgeti(lua, spare, left - low + 1);
        if (right < high && before(lua))
            copy_item(lua, list, right++, list, place);
        else
            copy_item(lua, spare, left++ - low + 1, list, place);
        lua_settop(lua, spare);
    }
}

static void sort_list(lua_State *lua, int list, Before *before) {
    lua_newtable(lua);
    sort_range(lua, list, 1, (lua_Integer)lua_rawlen(lua, list) + 1, before);
    lua_pop(lua, 1);
}

static bool before_by_argument(lua_State *lua) {
    if (lua_isnil(lua, 2))
        return lua_compare(lua, -2, -1, LUA_OPLT);
    lua_pushvalue(lua, 2);
    lua_insert(lua, -3);
    lua_call(lua, 2, 1);
    return lua_toboolean(lua, -1);
}

static int stable_sort(lua_State *lua) {
    luaL_checktype(lua, 1, LUA_TTABLE);
    lua_settop(lua, 2);
    sort_list(lua, 1, before_by_argument);
    return 0;
}

/* Iteration: booleans, then numbers, then text */

static void check_key(lua_State *lua, int key) {
    if (!lua_isboolean(lua, key) && !lua_isstring(lua, key))
        luaL_error(lua, "keys of type %s have no stable order", luaL_typename(lua, key));
}

static bool key_before(lua_State *lua, int a, int b) {
    if (lua_type(lua, a) != lua_type(lua, b))
        return lua_type(lua, a) < lua_type(lua, b);
    return lua_isboolean(lua, a) ? lua_toboolean(lua, a) < lua_toboolean(lua, b)
                                 : lua_compare(lua, a, b, LUA_OPLT);
}

static bool before_as_keys(lua_State *lua) {
    return key_before(lua, -2, -1);
}

int library_sorted_keys(lua_State *lua, int table) {
    table = lua_absindex(lua, table);
    lua_newtable(lua);
    int count = 0;
    for (lua_pushnil(lua); lua_next(lua, table);) {
        lua_copy(lua, -2, -1);
        check_key(lua, -1);
        lua_rawseti(lua, -3, ++count);
    }
    sort_list(lua, lua_gettop(lua), before_as_keys);
    return count;
}

/* Its upvalues are the table, its keys, and how many of them are done. */
static int next_pair(lua_State *lua) {
    lua_Integer done = lua_tointeger(lua, lua_upvalueindex(3));
    while (lua_rawgeti(lua, lua_upvalueindex(2), ++done) != LUA_TNIL) {
        lua_pushinteger(lua, done);
        lua_replace(lua, lua_upvalueindex(3));
        lua_pushvalue(lua, -1);
        if (lua_gettable(lua, lua_upvalueindex(1)) != LUA_TNIL)
            return 2;
        lua_pop(lua, 2);
    }
    return 1;
}

/* A value of the compiler's lists its keys through `__keys`. */
static int ordered_pairs(lua_State *lua) {
    lua_settop(lua, 1);
    if (!luaL_callmeta(lua, 1, "__keys")) {
        luaL_checktype(lua, 1, LUA_TTABLE);
        library_sorted_keys(lua, 1);
    }
    lua_pushinteger(lua, 0);
    lua_pushcclosure(lua, next_pair, 3);
    return 1;
}

static int ordered_next(lua_State *lua) {
    enum { TABLE = 1, PREVIOUS, LEAST, KEY };
    luaL_checktype(lua, TABLE, LUA_TTABLE);
    lua_settop(lua, PREVIOUS);
    lua_settop(lua, KEY);
    while (lua_next(lua, TABLE)) {
        lua_pop(lua, 1);
        check_key(lua, KEY);
        if (key_before(lua, PREVIOUS, KEY) &&
            (lua_isnil(lua, LEAST) || key_before(lua, KEY, LEAST)))
            lua_copy(lua, KEY, LEAST);
    }
    lua_pushvalue(lua, LEAST);
    lua_rawget(lua, TABLE);
    return 2;
}

/* Text without addresses */

static void hide_addresses(lua_State *lua) {
    for (int i = 1; i <= lua_gettop(lua); i++) {
        if (lua_type(lua, i) > LUA_TSTRING) {
            lua_pushstring(lua, luaL_typename(lua, i));
            lua_replace(lua, i);
        }
    }
}

static int plain_tostring(lua_State *lua) {
    luaL_checkany(lua, 1);
    hide_addresses(lua);
    luaL_tolstring(lua, 1, NULL);
    return 1;
}

static int plain_format(lua_State *lua) {
    size_t length = 0;
    const char *pattern = luaL_checklstring(lua, 1, &length);
    for (size_t i = 0; i < length; i++) {
        if (pattern[i] != '%')
            continue;
        i += 1 + strspn(pattern + i + 1, "-+ #.0123456789");
        if (pattern[i] == 'p')
            return luaL_error(lua, "%%p prints an address, which differs between runs");
    }
    hide_addresses(lua);
    return lua_tocfunction(lua, lua_upvalueindex(1))(lua);
}

static int print_to_stderr(lua_State *lua) {
    hide_addresses(lua);
    for (int i = 1, count = lua_gettop(lua); i <= count; i++) {
        const char *text = luaL_tolstring(lua, i, NULL);
        sandbox_charge(lua, strlen(text) + MOST_TEXT);
        fprintf(stderr, "%s%c", text, i < count ? '\t' : '\n');
        lua_pop(lua, 1);
    }
    return 0;
}

/* The `mdpc` table */

const char *library_text(lua_State *lua, int argument) {
    size_t length = 0;
    const char *text = luaL_checklstring(lua, argument, &length);
    luaL_argcheck(lua, length <= MOST_TEXT && g_utf8_validate_len(text, length, NULL), argument,
                  "expected UTF-8 text of at most 4096 bytes");
    sandbox_charge(lua, 2 * length);
    return text;
}

static int snake_case(lua_State *lua) {
    lua_pushstring(lua, name_for_target(library_text(lua, 1), NAMING_SNAKE_CASE));
    return 1;
}

static int label(lua_State *lua) {
    const char *schema = library_text(lua, 1);
    lua_pushstring(lua, table_name_text(schema, library_text(lua, 2)));
    return 1;
}

/* What is taken away */

static const char *const absent_globals[] = {
    "collectgarbage", "coroutine", "debug",   "dofile",  "getmetatable", "io",   "load",
    "loadfile",       "os",        "package", "require", "setmetatable", "warn", NULL};

static int refuse(lua_State *lua, const char *name) {
    return luaL_error(lua, "`%s` is not available: a hook gives the same result on every machine",
                      name);
}

static int missing_global(lua_State *lua) {
    const char *name = lua_tostring(lua, 2);
    return name && g_strv_contains(absent_globals, name) ? refuse(lua, name) : 0;
}

static int absent_function(lua_State *lua) {
    return refuse(lua, lua_tostring(lua, lua_upvalueindex(1)));
}

/* With `replacement` NULL, calling it is an error; otherwise the original is its upvalue. */
static void replace(lua_State *lua, const char *library, const char *name,
                    lua_CFunction replacement) {
    lua_getglobal(lua, library);
    if (replacement)
        lua_getfield(lua, -1, name);
    else
        lua_pushfstring(lua, "%s.%s", library, name);
    lua_pushcclosure(lua, replacement ? replacement : absent_function, 1);
    lua_setfield(lua, -2, name);
    lua_pop(lua, 1);
}

void library_open(lua_State *lua) {
    static const luaL_Reg libraries[] = {{LUA_GNAME, luaopen_base},
                                         {"string", luaopen_string},
                                         {"table", luaopen_table},
                                         {"math", luaopen_math},
                                         {"utf8", luaopen_utf8}};
    static const luaL_Reg helpers[] = {{"snake_case", snake_case}, {"label", label}, {0}};
    for (size_t i = 0; i < G_N_ELEMENTS(libraries); i++)
        luaL_requiref(lua, libraries[i].name, libraries[i].func, true);
    /* Lua names a function in an error by searching this table, in the order of its hashes. */
    lua_newtable(lua);
    lua_setfield(lua, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
    replace(lua, LUA_GNAME, "pairs", ordered_pairs);
    replace(lua, LUA_GNAME, "next", ordered_next);
    replace(lua, LUA_GNAME, "tostring", plain_tostring);
    replace(lua, LUA_GNAME, "print", print_to_stderr);
    replace(lua, "string", "format", plain_format);
    replace(lua, "string", "dump", NULL);
    replace(lua, "table", "sort", stable_sort);
    replace(lua, "math", "random", NULL);
    replace(lua, "math", "randomseed", NULL);
    luaL_newlib(lua, helpers);
    lua_setglobal(lua, "mdpc");
    for (const char *const *name = absent_globals; *name; name++) {
        lua_pushnil(lua);
        lua_setglobal(lua, *name);
    }
    lua_pushglobaltable(lua);
    lua_newtable(lua);
    lua_pushcfunction(lua, missing_global);
    lua_setfield(lua, -2, "__index");
    lua_setmetatable(lua, -2);
    lua_settop(lua, 0);
}
