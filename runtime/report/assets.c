/* The assembler embeds the page's fixed text, so that it can be edited as what it is. */
#define EMBED(name, path)                                                                          \
    __asm__(".pushsection .rodata\n.global " #name "\n.hidden " #name "\n" #name ":\n"             \
            ".incbin \"" path "\"\n.byte 0\n.popsection")

EMBED(page_style, "runtime/report/page.css");
EMBED(page_script, "runtime/report/page.js");
