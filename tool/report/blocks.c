/* Plots made of rectangles: bars and heatmaps. */
#include <math.h>

#include "figures.h"
#include "report/page.h"
#include "report/plots.h"
#include "result.h"

enum { BAR_PITCH = 36, BAR_NAME_WIDTH = 24 };

void draw_bars(FILE *page, const json_t *items, size_t most, figure (*spell)(double)) {
    size_t count = json_array_size(items) < most ? json_array_size(items) : most;
    double longest = number_at(json_array_get(items, 0), "importance");
    fprintf(page, "<svg class='s0' height='%zu' role='img'>\n", count * BAR_PITCH);
    for (size_t i = 0; i < count; i++) {
        const json_t *item = json_array_get(items, i);
        double value = number_at(item, "importance");
        size_t top = i * BAR_PITCH;
        fputs("<g>", page);
        page_element(page, "title", "%s", text_at(item, "name"));
        fprintf(page, "<text class='name' y='%zu'>", top + 13);
        page_label(page, text_at(item, "name"), BAR_NAME_WIDTH);
        fprintf(page,
                "</text><text x='100%%' y='%zu' text-anchor='end'>%s (%s)</text>"
                "<rect y='%zu' width='%.2f%%' height='10' rx='2'/></g>\n",
                top + 13, spell(value).text, percent(number_at(item, "share")).text, top + 19,
                longest > 0 ? 100 * value / longest : 0);
    }
    fputs("</svg>\n", page);
}

enum { MOST_NUMBERED = 6, MOST_COUNTED = 10, MOST_NAMED = 26, CELL_HEIGHT = 44, TALLEST = 390 };
enum { SIDE_NAME_WIDTH = 7, CHARACTERS_ACROSS = 34 };

typedef struct {
    double low, high, sum;
} extent;

static extent widened(extent range, const json_t *row) {
    for (size_t i = 0; i < json_array_size(row); i++) {
        double value = series_number((series){row}, i);
        range = (extent){fmin(range.low, value), fmax(range.high, value), range.sum + value};
    }
    return range;
}

static const char *name_of(const heatmap *plot, size_t index) {
    return json_string_value(series_item(plot->names, index));
}

static void draw_cell(FILE *page, const heatmap *plot, size_t row, size_t column, double shade) {
    size_t size = json_array_size(plot->rows);
    double side = 100 / (double)size, x = side * (double)column, y = side * (double)row;
    double value = series_number((series){json_array_get(plot->rows, row)}, column);
    figure shown = plot->metric ? metric_value(plot->metric, value) : whole(value);
    bool numbered = size <= MOST_NUMBERED || (!plot->metric && size <= MOST_COUNTED && value < 1e3);
    /* Neither colour of text would stand out against the shades that are skipped. */
    double opacity = numbered ? 0.08 + 0.72 * shade + (shade > 0.5 ? 0.2 : 0) : 0.08 + 0.92 * shade;
    fprintf(page, "<rect x='%.2f%%' y='%.2f%%' width='%.2f%%' height='%.2f%%' opacity='%.2f'>", x,
            y, side * 0.97, side * 0.97, opacity);
    page_element(page, "title", "%s %s, %s %s: %s", plot->row_title, name_of(plot, row),
                 plot->column_title, name_of(plot, column), shown.text);
    fputs("</rect>", page);
    if (numbered)
        fprintf(page,
                "<text class='%s' x='%.2f%%' y='%.2f%%' dy='4' text-anchor='middle'>%s</text>",
                shade > 0.5 ? "on" : "name", x + side / 2, y + side / 2, shown.text);
}

static void draw_cells(FILE *page, const heatmap *plot, extent all) {
    for (size_t row = 0; row < json_array_size(plot->rows); row++) {
        series cells = {json_array_get(plot->rows, row)};
        double sum = widened((extent){0}, cells.list).sum;
        for (size_t column = 0; column < json_array_size(cells.list); column++) {
            double value = series_number(cells, column);
            if (plot->metric && !isnan(value))
                draw_cell(page, plot, row, column,
                          all.high > all.low ? (value - all.low) / (all.high - all.low) : 0);
            else if (value > 0)
                draw_cell(page, plot, row, column, sqrt(value / sum));
        }
    }
}

/* Names along the bottom are as many as fit across a phone. */
static void draw_names(FILE *page, const heatmap *plot) {
    size_t size = json_array_size(plot->rows), width = 1;
    for (size_t i = 0; i < size; i++)
        width = text_width(name_of(plot, i)) > width ? text_width(name_of(plot, i)) : width;
    size_t room =
        size > 0 && size <= MOST_NUMBERED ? CHARACTERS_ACROSS / size - 1 : SIDE_NAME_WIDTH;
    width = width < room ? width : room;
    size_t down = (size + MOST_NAMED - 1) / MOST_NAMED;
    size_t across = (size * (width + 1) + CHARACTERS_ACROSS - 1) / CHARACTERS_ACROSS;
    for (size_t i = 0; i < size; i++) {
        double middle = 100 * ((double)i + 0.5) / (double)size;
        if (i % down == 0) {
            fprintf(page, "<text x='-6' y='%.2f%%' dy='4' text-anchor='end'>", middle);
            page_label(page, name_of(plot, i), SIDE_NAME_WIDTH);
            fputs("</text>\n", page);
        }
        if (i % across == 0) {
            fprintf(page, "<text x='%.2f%%' y='100%%' dy='17' text-anchor='middle'>", middle);
            page_label(page, name_of(plot, i), width);
            fputs("</text>\n", page);
        }
    }
}

void draw_heatmap(FILE *page, const heatmap *plot) {
    size_t size = json_array_size(plot->rows);
    extent all = {INFINITY, -INFINITY};
    for (size_t row = 0; row < size; row++)
        all = widened(all, json_array_get(plot->rows, row));
    if (plot->metric)
        page_element(page, "p", "From faint to strong: %s %s to %s.", metric_name(plot->metric),
                     metric_value(plot->metric, all.low).text,
                     metric_value(plot->metric, all.high).text);
    fprintf(page,
            "<div class='axes cells%s'><svg class='s0' height='%zu' role='img'>"
            "<text class='name' x='-56' y='-10'>%s</text>"
            "<text x='50%%' y='100%%' dy='36' text-anchor='middle'>%s</text>\n",
            size > 4 ? " dense" : "", size * CELL_HEIGHT < TALLEST ? size * CELL_HEIGHT : TALLEST,
            plot->row_title, plot->column_title);
    draw_cells(page, plot, all);
    draw_names(page, plot);
    fputs("</svg></div>\n", page);
}
