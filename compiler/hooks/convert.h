/* Settings as Lua values, and back. */
#pragma once

#include "hooks/sandbox.h"
#include "spec/keys.h"

/* Pushes a node that has been through shape_check(). */
void convert_to_lua(lua_State *, const Shape *, const Node *);
/* The value on top of the stack, with `pos` for every node. */
Node *convert_from_lua(lua_State *, Pos);
/* `edited`, with each part that equals its counterpart in `old` replaced by that, so that what a
 * hook only read keeps its place, its order and its origin. */
Node *convert_keep_unchanged(Node *edited, Node *old);
