/* One self-contained HTML page, without scripts. Text that may come from a user goes through
 * page_text or page_label, and nothing else does any escaping. */
#ifndef KEEPFIT_TOOL_REPORT_PAGE_H
#define KEEPFIT_TOOL_REPORT_PAGE_H

#include "text.h"

void page_text(FILE *page, const char *text);

/* Cut short after about `width` characters. */
void page_label(FILE *page, const char *text, size_t width);

/* Writes <tag>text</tag>. */
void page_element(FILE *page, const char *tag, const char *format, ...) PRINTF_LIKE(3);

void page_open(FILE *page, const char *command, const char *title);
void page_close(FILE *page);

/* A headline figure. They come first, side by side. */
void page_figure(FILE *page, const char *name, const char *value);

/* A card, which holds one plot. */
void card_open(FILE *page, const char *title, const char *caption);
void card_close(FILE *page);

#endif
