#include "memory/values.h"

#include <math.h>

typedef struct {
    const kf_memory *memory;
    const kf_grid *grid;
    const kf_stats *stats;
    kf_random *random;
} drawing;

/* With variance 1, and no tails: a cluster's rows lie close to it. */
static double scatter(kf_random *random) {
    return (2 * kf_random_uniform(random) - 1) * sqrt(3);
}

kf_placement kf_draw_placement(double spread, double blur, kf_random *random) {
    kf_placement placement = {.spread = spread, .blur = blur};
    for (size_t f = 0; f < KF_FACTORS; f++)
        placement.factor[f] = scatter(random);
    return placement;
}

double kf_draw_offset(const kf_number_stats *stats, const kf_placement *placement,
                      kf_random *random) {
    double offset = 0;
    double unexplained = 1 + placement->blur * placement->blur;
    for (size_t f = 0; f < KF_FACTORS; f++) {
        double loading = stats->loading[f] * (1.0 / KF_FULL_LOADING);
        offset += loading * placement->factor[f];
        unexplained -= loading * loading;
    }
    offset += unexplained > 0.02 ? sqrt(unexplained) * scatter(random) : 0; /* not for rounding */
    return offset * placement->spread;
}

static double draw_category(const kf_category_stats *stats, kf_random *random) {
    size_t total = 0;
    for (size_t e = 0; e < KF_SHARES; e++)
        total += stats->entry[e] & 0xFF;
    size_t draw = kf_random_below(random, total);
    size_t e = 0;
    for (; e + 1 < KF_SHARES && draw >= (stats->entry[e] & 0xFF); e++)
        draw -= stats->entry[e] & 0xFF;
    return kf_share_category(stats->entry[e]);
}

static bool draw_presence(const kf_number_stats *stats, kf_random *random) {
    return kf_random_below(random, KF_FULL_SHARE) < stats->present;
}

/* A number that is mostly 0 lies above it in the cluster's highest rows. Their share keeps the mean
 * and the deviation, if their values are spread evenly by the root of that share. `rank` is the
 * row's, from 0 to 1. */
static double lift_from_zero(double mean, double deviation, double rank) {
    double share = 1 / (pow(deviation / mean, 2) + 2.0 / 3);
    double own_rank = 1 - (1 - rank) / share;
    return own_rank > 0 ? mean / share * (1 + sqrt(share) * (2 * own_rank - 1)) : 0;
}

/* A rare value lies many deviations out, where no offset reaches. So the rank of an offset is even
 * over the cluster's rows only with noise of its own, and is that of a normal offset. */
static double draw_rank(double offset, kf_random *random) {
    const double kept = 0.8;
    return erfc(-(kept * offset + sqrt(1 - kept * kept) * kf_random_normal(random)) * M_SQRT1_2) /
           2;
}

static double draw_number(const drawing *work, size_t j, double offset, double spread) {
    const kf_number_stats *stats = &work->stats[j].number;
    const kf_coordinate *coordinate = &work->memory->coordinate[j];
    kf_domain domain = work->memory->domain[j];
    if (!draw_presence(stats, work->random))
        return NAN;
    double mean = kf_number_value(coordinate, stats->mean);
    double deviation = kf_deviation(stats) * coordinate->unit;
    double value = kf_number_value(coordinate, stats->mean + offset * kf_deviation(stats));
    if (kf_is_indicator(domain) && deviation > 0)
        return draw_rank(offset / spread, work->random) > 1 - mean;
    if (kf_has_zero_floor(domain) && mean > 0 && mean < deviation)
        value = lift_from_zero(mean, deviation, draw_rank(offset / spread, work->random));
    value = j < work->grid->features ? kf_axis_settle(&work->grid->axis[j], value) : value;
    return kf_is_whole(domain) ? round(value) : value;
}

/* Each indicator of a one-hot group is its 1 as often as it was in the cluster. */
static void draw_one_hot(const drawing *work, size_t first, size_t end, double *cells) {
    double left = kf_random_uniform(work->random);
    for (size_t j = first; j < end; j++) {
        const kf_number_stats *stats = &work->stats[j].number;
        double share = kf_number_value(&work->memory->coordinate[j], stats->mean);
        cells[j] = draw_presence(stats, work->random) ? (double)(left >= 0 && left < share) : NAN;
        left -= isnan(cells[j]) ? 0 : share;
    }
}

void kf_draw_cells(const kf_memory *memory, const kf_grid *grid, const kf_stats *stats,
                   const kf_placement *placement, size_t copies, kf_random *random, double *cells) {
    drawing work = {memory, grid, stats, random};
    for (size_t j = 0, end; j < memory->features; j = end) {
        end = kf_one_hot_end(memory->domain, j, memory->features);
        bool is_number = end == j + 1 && !memory->coordinate[j].categorical;
        double offset = is_number ? kf_draw_offset(&stats[j].number, placement, random) : 0;
        for (size_t copy = 0; copy < copies; copy++) {
            double *row = cells + copy * memory->features;
            if (is_number)
                row[j] = draw_number(&work, j, copy ? -offset : offset, placement->spread);
            else if (end == j + 1)
                row[j] = draw_category(&stats[j].category, random);
            else
                draw_one_hot(&work, j, end, row);
        }
    }
}
