/* FreeTDS takes its TLS settings only from a file, and has one such file for the whole process. */
#pragma once

#include "source/tds/server.h"

/* Between the two, dbopen(server->name) finds this server's settings and no others. Logins with
 * the same settings go on together; one with other settings waits here for its turn. */
bool config_enter(const Server *, GError **);
void config_leave(void);
