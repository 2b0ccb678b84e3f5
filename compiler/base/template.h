/* The files under templates/, embedded when mdpc is built. */
#pragma once

typedef struct {
    const char *path, *text; /* the path is relative to templates/ */
} Template;

extern const Template templates[]; /* ends with a NULL path */

const char *template_text(const char *path);
