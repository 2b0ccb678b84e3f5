/* mdpc init */
#include "base/template.h"
#include "base/text.h"
#include "cli/cli.h"
#include "import/import.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <string.h>

static const char STARTER[] = "starter/", IGNORE_LIST[] = "gitignore";

static void refuse_to_overwrite(Diagnostics *diags, const char *path) {
    diag_error(diags, E_EXISTS, (Pos){0}, "%s exists already, and nothing was written", path)
        ->help = "choose another place, or move it away";
}

bool write_new_file(Diagnostics *diags, const char *path, const char *text) {
    g_autofree char *folder = g_path_get_dirname(path);
    FILE *file = g_mkdir_with_parents(folder, 0777) == 0 ? fopen(path, "wx") : NULL;
    bool written = file && fputs(text, file) != EOF;
    if (file && fclose(file) == 0 && written)
        return true;
    if (errno == EEXIST)
        refuse_to_overwrite(diags, path);
    else
        diag_error(diags, E_FILE, (Pos){0}, "cannot write %s: %s", path, g_strerror(errno));
    if (file)
        g_unlink(path);
    return false;
}

static bool exists(const char *path) {
    return g_file_test(path, G_FILE_TEST_EXISTS | G_FILE_TEST_IS_SYMLINK);
}

typedef LIST(Template) Files;

/* A repository's own .gitignore stays. The template has no dot, lest it apply to mdpc's own tree.
 */
static Files starter_files(const char *folder) {
    Files files = {0};
    for (const Template *entry = templates; entry->path; entry++) {
        if (!g_str_has_prefix(entry->path, STARTER))
            continue;
        const char *name = entry->path + strlen(STARTER);
        bool ignore_list = text_equal(name, IGNORE_LIST);
        const char *path =
            arena_take(g_build_filename(folder, ignore_list ? ".gitignore" : name, NULL));
        if (!ignore_list || !exists(path))
            PUSH(files, (Template){path, entry->text});
    }
    return files;
}

int command_init(int argc, char **argv) {
    cli_parse(&argc, &argv, "[DIR]", (GOptionEntry[]){{0}});
    if (argc > 2)
        cli_usage_error("init takes at most one folder");
    const char *folder = argc == 2 ? argv[1] : "";
    Files files = starter_files(folder);
    Diagnostics diags = {0};
    EACH (file, files)
        if (exists(file->path))
            refuse_to_overwrite(&diags, file->path);
    EACH (file, files)
        if (!diags.errors && write_new_file(&diags, file->path, file->text))
            printf("wrote %s\n", file->path);
    if (!diags.errors)
        printf("\nNext: %smdpc run specs/\n",
               *folder ? format("cd %s && ", arena_take(g_shell_quote(folder))) : "");
    return cli_report(&diags, DIAG_TEXT);
}
