/* The rule of spec/names.h as SQL, for columns that are first seen at run time. */
#pragma once

#include "spec/project.h"
#include "sql/dialect.h"

/* Common table expressions that make `_names(position, target)` of `_found(position, spelling)`. */
const char *naming_sql(Dialect, Naming);
