#pragma once

#include "source/tds/session.h"

/* A session that is logged in, with the options that exact reads need. Gives up soon after
 * `stopping`, which may be NULL, is set. */
Session *session_login(Server *, const atomic_bool *stopping, GError **);
