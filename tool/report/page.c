#include "report/page.h"

#include <stdlib.h>
#include <string.h>

/* Plots place things by percentages and have no viewBox, so their text keeps its size at any width.
 * The colours of the series stay apart for the colour-blind. */
static const char STYLE[] =
    ":root{color-scheme:light dark;--page:#f4f5f7;--card:#fff;--ink:#1b1f24;--soft:#5b6470;"
    "--rule:#dfe2e7;--s0:#1668c7;--s1:#c8590a;--s2:#0a8768;--s3:#8a4fc7}\n"
    "@media(prefers-color-scheme:dark){:root{--page:#111418;--card:#1b2026;--ink:#e8ebef;"
    "--soft:#9ba5b1;--rule:#333a44;--s0:#5aa5f5;--s1:#f59a52;--s2:#43c9a5;--s3:#bd93f2}}\n"
    "body{max-width:68rem;margin:0 auto;padding:1.5rem .75rem;background:var(--page);"
    "color:var(--ink);font:15px/1.45 system-ui,sans-serif;overflow-wrap:anywhere}\n"
    "h1{margin:0 0 1rem;font-size:1.6rem;line-height:1.2}h2{margin:0;font-size:1.05rem}\n"
    "p{margin:.15rem 0 .75rem;color:var(--soft);font-size:.875rem}header p{margin:0}\n"
    "main{display:flex;flex-wrap:wrap;gap:.75rem}\n"
    "dl,section{margin:0;min-width:0;box-sizing:border-box;padding:.75rem 1rem;"
    "background:var(--card);border:1px solid var(--rule);border-radius:8px}\n"
    "dl{flex:1 1 8rem}dt{color:var(--soft);font-size:.8rem}dd{margin:0;font-size:1.4rem}\n"
    "section{flex:1 1 28rem}dl+section,section:has(.small,ul){flex-basis:100%}\n"
    "ul{margin:.5rem 0 0;padding-left:1.2rem}\n"
    "svg{display:block;overflow:visible;width:100%}\n"
    "figure{margin:0}.axes{padding:2rem .9rem 2.7rem 3.6rem}\n"
    ".square{max-width:26rem;margin:auto}.cells{max-width:36rem;margin:auto}\n"
    ".small{display:grid;grid-template-columns:repeat(auto-fill,minmax(14rem,1fr));gap:.5rem}\n"
    "text{fill:var(--soft);font-size:12px}text.name{fill:var(--ink);font-size:13px}\n"
    "@media(max-width:28rem){.dense rect+text{font-size:9px}}\n"
    "text.on{fill:var(--card)}line{stroke:var(--rule)}line.ideal{stroke:var(--soft);"
    "stroke-dasharray:4 4}\n"
    ".s0{color:var(--s0)}.s1{color:var(--s1)}.s2{color:var(--s2)}.s3{color:var(--s3)}\n"
    "rect,circle,polygon{fill:currentColor}polygon{opacity:.2}\n"
    "path{fill:none;stroke:currentColor;stroke-width:2;stroke-linejoin:round;"
    "vector-effect:non-scaling-stroke}\n"
    ".key{display:inline-block;margin-right:1rem;font-size:.85rem}.key::before{content:'';"
    "display:inline-block;width:1.1em;margin-right:.4em;vertical-align:middle;border-top:3px "
    "solid}.dot::before{width:0;border:4px solid;border-radius:50%}";

static void write_escaped(FILE *page, const char *text, size_t length) {
    for (size_t i = 0; i < length; i++)
        if (strchr("<>&\"'", text[i]))
            fprintf(page, "&#%d;", text[i]);
        else
            fputc(text[i], page);
}

void page_label(FILE *page, const char *text, size_t width) {
    char *visible = visible_text(text);
    size_t length = 0;
    for (size_t used = 0; visible[length] && used < width; used++) {
        /* Characters of three bytes or more are mostly twice as wide. */
        used += (unsigned char)visible[length++] >= 0xE3;
        while ((visible[length] & 0xC0) == 0x80)
            length++;
    }
    write_escaped(page, visible, length);
    fputs(visible[length] ? "&#8230;" : "", page);
    free(visible);
}

void page_text(FILE *page, const char *text) {
    page_label(page, text, (size_t)-2);
}

void page_element(FILE *page, const char *tag, const char *format, ...) {
    va_list values;
    va_start(values, format);
    char *text = format_text_from(format, values);
    va_end(values);
    fprintf(page, "<%s>", tag);
    page_text(page, text);
    fprintf(page, "</%s>\n", tag);
    free(text);
}

void page_open(FILE *page, const char *command, const char *title) {
    fputs("<!doctype html>\n<html lang='en'>\n<meta charset='utf-8'>\n"
          "<meta name='viewport' content='width=device-width,initial-scale=1'>\n"
          "<meta http-equiv='Content-Security-Policy' "
          "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n",
          page);
    page_element(page, "title", "%s", title);
    fprintf(page, "<style>\n%s\n</style>\n<header>", STYLE);
    page_element(page, "p", "keepfit %s", command);
    page_element(page, "h1", "%s", title);
    fputs("</header>\n<main>\n", page);
}

void page_close(FILE *page) {
    fputs("</main>\n</html>\n", page);
}

void page_figure(FILE *page, const char *name, const char *value) {
    fputs("<dl>", page);
    page_element(page, "dt", "%s", name);
    page_element(page, "dd", "%s", value);
    fputs("</dl>\n", page);
}

void card_open(FILE *page, const char *title, const char *caption) {
    fputs("<section>", page);
    page_element(page, "h2", "%s", title);
    if (caption)
        page_element(page, "p", "%s", caption);
}

void card_close(FILE *page) {
    fputs("</section>\n", page);
}
