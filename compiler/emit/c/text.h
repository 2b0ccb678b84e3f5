/* Any text as a C literal, comment or name. */
#pragma once

#include "base/arena.h"

/* A literal, or NULL. Each line of the text starts a line of C, `indent` columns in. */
void c_literal(GString *out, const char *text, int indent);
void c_comment(GString *out, const char *text);
/* A pointer to a NULL-terminated array of literals. */
void c_literals(GString *out, Strings);
/* "    .name = literal,\n", unless the text is NULL. */
void c_field(GString *out, int indent, const char *name, const char *text);
/* Letters, digits and `_`, different from every name in `taken`, to which it is added. */
const char *c_name(GHashTable *taken, const char *text);
