#include "base/template.h"

#include "base/text.h"

const char *template_text(const char *path) {
    for (const Template *entry = templates; entry->path; entry++)
        if (text_equal(entry->path, path))
            return entry->text;
    g_error("no template %s", path);
}
