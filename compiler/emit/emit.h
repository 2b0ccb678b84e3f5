/* The back ends. Each prints a plan under its own folder and reports what exceeds a limit. */
#pragma once

#include "emit/output.h"
#include "plan/plan.h"

void emit_fabric(Diagnostics *, const Plan *, Output *); /* fabric/ */
void emit_adf(Diagnostics *, const Plan *, Output *);    /* adf/ */
void emit_c(Diagnostics *, const Plan *, Output *);      /* runtime/ */
