/* Lines and dots between two axes. */
#include <math.h>
#include <string.h>

#include "figures.h"
#include "report/page.h"
#include "report/plots.h"

enum { HEIGHT = 240, SMALL_HEIGHT = 80, MOST_DOTTED = 40, MOST_NAMES = 4, NAME_WIDTH = 10 };

const json_t *series_item(series from, size_t index) {
    const json_t *item = json_array_get(from.list, index);
    return from.key ? json_object_get(item, from.key) : item;
}

double series_number(series from, size_t index) {
    const json_t *item = series_item(from, index);
    return json_is_number(item) ? json_number_value(item) : NAN;
}

bool series_has_numbers(series from) {
    for (size_t i = 0; i < json_array_size(from.list); i++)
        if (!isnan(series_number(from, i)))
            return true;
    return false;
}

typedef struct {
    double low, high, step;
} axis;

static axis including(axis range, double value) {
    return fabs(value) < 1e300 ? (axis){fmin(range.low, value), fmax(range.high, value)} : range;
}

/* Ticks are 1, 2 or 5 times a power of ten apart. */
static axis with_ticks(axis range, double most_steps, double least_step) {
    if (range.low > range.high)
        range = (axis){0, 1};
    double size = fmax(fabs(range.low), fabs(range.high));
    if (range.high - range.low <= 1e-9 * size || size < 1e-300) {
        double margin = size < 1e-300 ? 1 : size / 10;
        range = (axis){range.low != 0 ? range.low - margin : 0, range.high + margin};
    }
    double rough = fmax((range.high - range.low) / most_steps, least_step);
    double power = pow(10, floor(log10(rough)));
    range.step = power * (rough > 5 * power ? 10 : rough > 2 * power ? 5 : rough > power ? 2 : 1);
    return range;
}

static axis out_to_ticks(axis range) {
    return (axis){range.step * floor(range.low / range.step + 1e-9),
                  range.step * ceil(range.high / range.step - 1e-9), range.step};
}

static double percent_along(axis range, double value) {
    return 100 * (value - range.low) / (range.high - range.low);
}

static figure tick_label(double value, double step, bool percentages) {
    static const char *const SUFFIXES[] = {"", "k", "M", "G"};
    size_t thousands = percentages || step < 1e3 || step >= 1e12 ? 0 : (size_t)(log10(step) / 3);
    figure label;
    snprintf(label.text, sizeof label.text, "%.7g%s",
             value * (percentages ? 100 : pow(1e-3, (double)thousands)) + 0.0,
             percentages ? "%" : SUFFIXES[value == 0 ? 0 : thousands]);
    return label;
}

typedef struct {
    FILE *page;
    const chart *plot;
    size_t count;
    axis x, y;
} canvas;

static bool is_square(const chart *plot) {
    return plot->diagonal || plot->unit_square;
}

static bool has_names(const chart *plot) {
    return json_is_string(series_item(plot->x, 0));
}

static double x_at(const chart *plot, size_t index) {
    return plot->x.list && !has_names(plot) ? series_number(plot->x, index) : (double)index + 1;
}

static double y_at(const chart *plot, size_t line, size_t index) {
    double value = series_number(plot->y[line], index);
    return plot->logarithmic ? log10(value) : value;
}

static canvas lay_out(FILE *page, const chart *plot) {
    canvas on = {page, plot, 0, {INFINITY, -INFINITY}, {INFINITY, -INFINITY}};
    for (size_t line = 0; line < MOST_SERIES; line++)
        for (size_t i = 0; i < json_array_size(plot->y[line].list); i++) {
            on.count = i < on.count ? on.count : i + 1;
            on.x = including(on.x, x_at(plot, i));
            on.y = including(on.y, y_at(plot, line, i));
        }
    for (size_t i = 0; i < on.count; i++)
        on.y = including(including(on.y, series_number(plot->band[0], i)),
                         series_number(plot->band[1], i));
    on.y = plot->from_zero ? including(on.y, 0) : on.y;
    if (plot->diagonal)
        on.y = including(including(on.y, on.x.low), on.x.high);
    if (plot->unit_square)
        on.y = (axis){0, 1};
    on.y = out_to_ticks(with_ticks(on.y, plot->small ? 2 : 5, plot->logarithmic));
    on.x = is_square(plot) ? on.y : with_ticks(on.x, plot->small ? 4 : 6, 1);
    return on;
}

static void draw_y_ticks(const canvas *on) {
    for (long tick = lround(on->y.low / on->y.step); tick <= lround(on->y.high / on->y.step);
         tick++) {
        double value = (double)tick * on->y.step, y = 100 - percent_along(on->y, value);
        figure label = on->plot->logarithmic ? tick_label(pow(10, value), pow(10, value), false)
                                             : tick_label(value, on->y.step, on->plot->percentages);
        fprintf(on->page,
                "<line x2='100%%' y1='%.2f%%' y2='%.2f%%'/>"
                "<text x='-6' y='%.2f%%' dy='4' text-anchor='end'>%s</text>\n",
                y, y, y, label.text);
    }
}

static void draw_x_tick(const canvas *on, double value, const char *label) {
    double x = percent_along(on->x, value);
    fprintf(on->page,
            "<line x1='%.2f%%' x2='%.2f%%' y2='100%%'/>"
            "<text x='%.2f%%' y='100%%' dy='17' text-anchor='%s'>",
            x, x, x, x > 90 && strlen(label) > 5 ? "end" : "middle");
    page_label(on->page, label, NAME_WIDTH);
    fputs("</text>\n", on->page);
}

static void draw_x_ticks(const canvas *on) {
    const chart *plot = on->plot;
    if (has_names(plot)) {
        size_t room = strlen(json_string_value(series_item(plot->x, on->count - 1))) > 3
                          ? MOST_NAMES
                          : 2 * MOST_NAMES;
        for (size_t i = 0; i < on->count; i += (on->count + room - 1) / room)
            draw_x_tick(on, x_at(plot, i), json_string_value(series_item(plot->x, i)));
        return;
    }
    for (long tick = lround(ceil(on->x.low / on->x.step - 1e-9));
         (double)tick <= on->x.high / on->x.step + 1e-9; tick++) {
        double value = (double)tick * on->x.step;
        draw_x_tick(on, value,
                    tick_label(value, on->x.step, is_square(plot) && plot->percentages).text);
    }
}

static bool locate(const canvas *on, size_t line, size_t index, double *x, double *y) {
    *x = percent_along(on->x, x_at(on->plot, index));
    *y = 100 - percent_along(on->y, y_at(on->plot, line, index));
    return fabs(*x) < 101 && fabs(*y) < 101;
}

/* A path takes no percentages, so it gets a box of its own, stretched to fit. */
static void draw_line(const canvas *on, size_t line) {
    fputs("<svg viewBox='0 0 100 100' preserveAspectRatio='none'><path d='", on->page);
    bool joined = false;
    for (size_t i = 0; i < on->count; i++) {
        double x, y;
        bool present = locate(on, line, i, &x, &y);
        if (present)
            fprintf(on->page, "%c%.2f %.2f", joined ? 'L' : 'M', x, y);
        joined = present;
    }
    fputs("'/></svg>\n", on->page);
}

/* Out along the lower end, and back along the upper. */
static void draw_band(const canvas *on) {
    fputs("<svg class='s1' viewBox='0 0 100 100' preserveAspectRatio='none'><polygon points='",
          on->page);
    for (size_t k = 0; k < 2 * on->count; k++) {
        size_t i = k < on->count ? k : 2 * on->count - 1 - k;
        double y = series_number(on->plot->band[k >= on->count], i);
        if (fabs(y) < 1e300)
            fprintf(on->page, "%.2f,%.2f ", percent_along(on->x, x_at(on->plot, i)),
                    100 - percent_along(on->y, y));
    }
    fputs("'/></svg>\n", on->page);
}

static double radius_of(const chart *plot, size_t index) {
    double largest = 0;
    for (size_t i = 0; i < json_array_size(plot->sizes.list); i++)
        largest = fmax(largest, series_number(plot->sizes, i));
    if (largest > 0)
        return fmax(1.5, 9 * sqrt(series_number(plot->sizes, index) / largest));
    return plot->scattered ? 2.5 : 3;
}

static void draw_dots(const canvas *on, size_t line) {
    for (size_t i = 0; i < on->count; i++) {
        double x, y, value = series_number(on->plot->y[line], i);
        if (locate(on, line, i, &x, &y))
            fprintf(on->page,
                    "<circle cx='%.2f%%' cy='%.2f%%' r='%.2g'%s><title>%s</title></circle>\n", x, y,
                    radius_of(on->plot, i), on->plot->scattered ? " opacity='.35'" : "",
                    (on->plot->percentages ? percent(value) : rounded(value)).text);
    }
}

static void draw_series(const canvas *on, size_t line) {
    fprintf(on->page, "<g class='s%zu'>", line);
    bool dots_only = on->plot->scattered || on->plot->dots_only >> line & 1;
    if (!dots_only)
        draw_line(on, line);
    if (dots_only || on->count <= (on->plot->small ? 1 : MOST_DOTTED))
        draw_dots(on, line);
    fputs("</g>\n", on->page);
}

static void draw_legend(FILE *page, const chart *plot) {
    for (size_t line = 0; line < MOST_SERIES; line++)
        if (plot->y[line].name && series_has_numbers(plot->y[line]))
            fprintf(page, "<span class='key s%zu%s'>%s</span>", line,
                    plot->dots_only >> line & 1 ? " dot" : "", plot->y[line].name);
}

void draw_chart(FILE *page, const chart *plot) {
    canvas on = lay_out(page, plot);
    fputs("<figure>", page);
    draw_legend(page, plot);
    fprintf(page, "<div class='axes%s'><svg height='%d' role='img'>",
            is_square(plot) ? " square" : "", plot->small ? SMALL_HEIGHT : HEIGHT);
    page_element(page, "title", "%s against %s", plot->y_title, plot->x_title);
    fputs("<text class='name' x='-56' y='-14'>", page);
    page_label(page, plot->y_title, 32);
    fprintf(page, "</text><text x='50%%' y='100%%' dy='36' text-anchor='middle'>%s</text>\n",
            plot->x_title);
    draw_y_ticks(&on);
    draw_x_ticks(&on);
    if (plot->diagonal)
        fputs("<line class='ideal' y1='100%' x2='100%'/>\n", page);
    if (series_has_numbers(plot->band[0]))
        draw_band(&on);
    for (size_t line = MOST_SERIES; line-- > 0;)
        if (series_has_numbers(plot->y[line]))
            draw_series(&on, line);
    fputs("</svg></div></figure>\n", page);
}

void chart_card(FILE *page, const char *title, const char *caption, const chart *plot) {
    if (!series_has_numbers(plot->y[0]) && !series_has_numbers(plot->y[1]))
        return;
    card_open(page, title, caption);
    draw_chart(page, plot);
    card_close(page);
}
