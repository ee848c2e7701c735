/* Numbers as people read them. A figure lasts to the end of the statement that asks for it:
 *
 *     print_line(stdout, "Learned %s.", counted(rows, "row", "rows").text);
 *
 * NaN, which stands for a figure that could not be computed, is shown as "-". */
#ifndef KEEPFIT_TOOL_FIGURES_H
#define KEEPFIT_TOOL_FIGURES_H

typedef struct {
    char text[64];
} figure;

figure whole(double value);                                      /* 12,345 */
figure counted(double count, const char *one, const char *many); /* 1 row */
figure rounded(double value);                                    /* 0.1234, 56.78, 47,660 */
figure percent(double share);                                    /* 12.3% */
figure byte_size(double bytes);                                  /* 1.2 MB */

/* The name and the value of an error, given the "metric" of a report. */
const char *metric_name(const char *metric);
figure metric_value(const char *metric, double value);

#endif
