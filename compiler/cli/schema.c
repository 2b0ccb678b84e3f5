/* mdpc schema: the language of a spec, for editors or as its reference page. */
#include "cli/cli.h"
#include "spec/keys.h"

int command_schema(int argc, char **argv) {
    g_autofree char *style = NULL;
    const GOptionEntry options[] = {
        {"format", 0, 0, G_OPTION_ARG_STRING, &style, "json (the default) or markdown", "FORMAT"},
        {0}};
    cli_parse(&argc, &argv, "", options);
    bool markdown = cli_choice("--format", style, (const char *[]){"json", "markdown", NULL});
    if (argc > 1)
        cli_usage_error("unexpected argument `%s`", argv[1]);
    fputs(markdown ? spec_reference_page() : spec_json_schema(), stdout);
    return EXIT_DONE;
}
