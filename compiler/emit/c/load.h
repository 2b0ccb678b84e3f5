/* One load as C: a function `load_<name>` of its steps, and the MdpcTable `table_<name>`. */
#pragma once

#include "plan/plan.h"

void c_load(GString *out, const Project *, const Load *, const char *name);
