/* The Lua hooks of a project. Their output has been through shape_check(). */
#pragma once

#include "spec/node.h"
#include "spec/project.h"

Hooks *hooks_new(Diagnostics *);
void hooks_load(Hooks *, const char *path, Pos listed_at);
/* Whether a hook has failed, so that tables or settings may be missing. */
bool hooks_broken(const Hooks *);

/* The pipeline's `tables`, followed by those that hooks add. */
const Node *hooks_tables(Hooks *, const Pipeline *, const Catalog *, const Node *tables);

/* What `table(t)` can read besides the settings. */
typedef struct {
    const char *label, *source_schema, *source_name;
    const Pipeline *pipeline;
    const CatalogTable *catalog;
} TableFacts;

void hooks_table(Hooks *, const TableFacts *, Node *settings);
void hooks_check(Hooks *, const Project *);
