/* The conditions of alerts, as SQL over an audit log: a local lake's, in SQLite, or the control
 * store's, in T-SQL with the hole {{schema}}. Also the words for what follows a pipeline. */
#pragma once

#include "spec/project.h"

typedef enum { LOG_LOCAL, LOG_CONTROL } AuditLog;

/* Common table expressions that end in `alerts(urgency, kind, load_id, message)`, for the run
 * `@run`. */
const char *alerts_sql(const Pipeline *, AuditLog);
/* Those that end in `measures`, about each table's latest load, for the control store's views. */
const char *measures_sql(void);

/* "ops (teams), oncall (mail)" */
const char *channel_list(const Notify *);
const char *alert_list(const Notify *);
/* "the procedure dbo.refresh in dw" */
const char *call_text(const ThenCall *);
