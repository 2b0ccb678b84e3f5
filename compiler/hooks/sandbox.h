/* A Lua state that gives the same result everywhere, and that always ends. */
#pragma once

#include "base/diag.h"

#include <lauxlib.h>
#include <lua.h>
#include <stdint.h>

#define CHUNK_NAME "hook"

typedef struct {
    lua_State *lua;
    Diagnostics *diags;
    const char *file;
    int line;             /* the last that ran */
    int64_t instructions; /* left to run */
    size_t memory;        /* left to take */
    bool broken;          /* it has failed, and runs nothing more */
} Sandbox;

Sandbox *sandbox_new(Diagnostics *, const char *file);
Sandbox *sandbox_of(lua_State *);
/* Calls `body` with `context` as its one argument. The limits grow with the number of tables that
 * the call is about. False after an error, which is reported. */
bool sandbox_run(Sandbox *, lua_CFunction body, void *context, int tables);
/* Counts memory that a hook has made the compiler take. Does not return if a limit is past. */
void sandbox_charge(lua_State *, size_t bytes);
/* The line of the hook that called the running C function. */
Pos sandbox_caller(lua_State *);

/* library.c: the globals that a hook sees. */
void library_open(lua_State *);
/* Pushes a list of the table's keys, in the order of pairs(), and returns their number. */
int library_sorted_keys(lua_State *, int table);
/* An argument that has to be UTF-8 text. The caller may copy it to the arena. */
const char *library_text(lua_State *, int argument);
