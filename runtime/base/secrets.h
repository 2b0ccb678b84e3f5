/* The one place where secrets are read, and where they are kept out of messages. */
#pragma once

#include "base/error.h"

/* `text` with each ${VAR} replaced; an unset variable is an error. Free the result. */
char *variables_expand(const char *text, GError **);
/* The same, and the result is from now on hidden by secrets_redact(). */
char *secret_read(const char *text, GError **);
/* Hides a secret that came from elsewhere, such as a token. */
void secret_hide(const char *secret);
/* A copy of `text` that is fit to print or store. Free it. */
char *secrets_redact(const char *text);
