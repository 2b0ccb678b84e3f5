/* The program's side of `mdpc discover`. A file holds the request as JSON, and then the answer.
 *
 * The request is for samples if it has `samples`; see sample.c. Otherwise the answer has `tables`,
 * `columns` and `keys`, each as rows of text in the shape of the queries in discover.c. Fixtures
 * take their types from the request's `declared`: holes of that name, by schema.table in lower
 * case. An answer with `error` has nothing else.
 *
 * A request with `metadata` has an OData service's $metadata saved in that file. */
#pragma once

#include "source/source.h"

#include "base/json.h"

bool discover_samples(const SourceOptions *, const cJSON *request, GError **);
/* The request's `patterns` each have schema, name, pattern, format, separator and declared. */
bool discover_patterns(const SourceOptions *, const cJSON *patterns, cJSON *answer, GError **);
void discover_add_row(cJSON *answer, const char *list, const char *const *cells, guint count);
