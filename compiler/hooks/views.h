/* Read-only views of the compiler's structures. Nothing is copied until a hook asks for it. */
#pragma once

#include "hooks/hooks.h"
#include "hooks/sandbox.h"

typedef struct ViewKind ViewKind;

extern const ViewKind view_project, view_pipeline, view_catalog, view_facts;

void views_open(lua_State *);
/* Pushes nil for NULL. */
void view_push(lua_State *, const ViewKind *, const void *data);
/* Pushes one field; false if the kind has none of that name. */
bool view_push_field(lua_State *, const ViewKind *, const void *data, const char *name);
/* Where the spec defines the pipeline, table or column at `index`; no place for other values. */
Pos view_pos(lua_State *, int index);
