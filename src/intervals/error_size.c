#include "intervals/error_size.h"

#include <math.h>
#include <stdlib.h>

#include "base/random.h"
#include "base/sizes.h"
#include "net/knots.h"

enum { FIRST_CATEGORY_SLOT = KF_RARE_SLOT + 1, MOST_SLOTS = 128, KNOT_SAMPLE = 256, PASSES = 3 };

/* A ratio is an error over its expected size. */
static const double LARGEST_RATIO = 6, LARGEST_EFFECT = 12, LEAST_UNIT = 1e-290, MOST_UNIT = 1e290;

/* The unit follows the newest errors: all earlier ones count as no more than this many. */
static const double UNIT_INERTIA = 100;

/* A category's correction is its mean excess of misses, over no fewer rows than this. */
static const double CORRECTION_ROWS = 4;

/* Between a slot and the next. */
typedef struct {
    uint32_t slot;
    float fraction;
} place;

static double within(double value, double low, double high) {
    return value > high ? high : value > low ? value : low;
}

static uint32_t category_slot(const kf_size_term *term, double category) {
    bool has_own = category >= 0 && category < (double)(term->slots - FIRST_CATEGORY_SLOT);
    return has_own ? FIRST_CATEGORY_SLOT + (uint32_t)category : KF_RARE_SLOT;
}

static place place_of(const kf_size_term *term, double value) {
    if (term->categorical && !isnan(value))
        return (place){category_slot(term, value), 0};
    kf_axis axis = {.slots = (uint32_t)term->slots, .knot = term->knot};
    float position = kf_axis_position(&axis, value);
    return (place){(uint32_t)position, position - floorf(position)};
}

static double read_at(const double *slots, place at) {
    return slots[at.slot] + at.fraction * (slots[at.slot + 1] - slots[at.slot]);
}

static void add_at(double *slots, place at, double amount) {
    slots[at.slot] += (1 - at.fraction) * amount;
    slots[at.slot + 1] += at.fraction * amount;
}

double kf_error_size_at(const kf_error_size *size, const double *inputs) {
    double sum = 0;
    for (size_t t = 0; t < size->terms; t++)
        sum += read_at(size->term[t].effect, place_of(&size->term[t], inputs[t]));
    return size->unit * exp(within(sum, -LARGEST_EFFECT, LARGEST_EFFECT));
}

static kf_error_size blank(const kf_shape *shape, kf_arena *arena) {
    kf_error_size size = {.term = KF_NEW(arena, kf_size_term, shape->features + 1)};
    for (; size.term && size.terms <= shape->features; size.terms++) {
        kf_size_term *term = &size.term[size.terms];
        kf_feature input = size.terms ? shape->feature[size.terms - 1] : (kf_feature){0};
        term->categorical = input.categorical;
        term->slots = input.categorical
                          ? kf_least(FIRST_CATEGORY_SLOT + (size_t)input.categories, MOST_SLOTS)
                          : KF_FIRST_KNOT_SLOT + KF_SIZE_KNOTS;
        /* A place at the last slot reads the next with weight 0. */
        term->effect = KF_NEW(arena, double, term->slots + 1);
        term->evidence = KF_NEW(arena, double, term->slots + 1);
    }
    return size;
}

/* Effects are drawn towards 0, as firmly as if this many errors had shown it. The more inputs there
 * are, the less each is expected to matter, until its effects prove large. */
static double prior_precision(const kf_error_size *size, size_t t) {
    const double ratio_variance = 0.6; /* about that of a normal error's size over its mean */
    const kf_size_term *term = &size->term[t];
    double squares = 0;
    for (size_t slot = 0; slot < term->slots; slot++)
        squares += term->effect[slot] * term->effect[slot];
    double at_first = t == 0 ? 8 : 8 + 2 * (double)size->terms;
    return within(ratio_variance * (double)(term->slots - 1) / squares, 1, at_first);
}

/* ---- Starting from earlier models ----------------------------------------------------------- */

/* The index in `source` of term `t`, or a number past its terms. */
static size_t index_in(const kf_size_source *source, size_t t) {
    if (!source->map || t == 0)
        return t;
    size_t own = 1;
    while (own < source->size->terms && source->map->feature[own - 1] != t - 1)
        own++;
    return own;
}

typedef struct {
    double value, weight;
} point;

static int by_value(const void *a, const void *b) {
    const point *left = a, *right = b;
    if (left->value != right->value)
        return left->value < right->value ? -1 : 1;
    return (left->weight > right->weight) - (left->weight < right->weight);
}

/* Each point lies at the middle of its weight, and quantiles between two are interpolated. */
static void place_knots(kf_size_term *term, point *points, size_t count) {
    qsort(points, count, sizeof *points, by_value);
    for (size_t i = 0; i < count; i++)
        term->values += points[i].weight;
    double reached = count ? points[0].weight / 2 : 0;
    for (size_t k = 0, i = 0; count && k < KF_SIZE_KNOTS; k++) {
        double wanted = term->values * ((double)k + 0.5) / KF_SIZE_KNOTS, fraction = 0;
        for (; i + 1 < count; i++) {
            double gap = (points[i].weight + points[i + 1].weight) / 2;
            fraction = fmax(0, (wanted - reached) / gap);
            if (fraction < 1)
                break;
            reached += gap;
        }
        double low = points[i].value, high = points[kf_least(i + 1, count - 1)].value;
        term->knot[k] = within((1 - fraction) * low + fraction * high, low, high);
    }
}

/* A knot may be one row's value, so it is rounded to a power of two that is small beside the gap to
 * the nearest other knot. It goes up or down by lot, since the nearest multiple would undo every
 * small update. Knots that are all equal stand for several rows, or else for none. */
static void round_knots(kf_size_term *term) {
    double exact[KF_SIZE_KNOTS];
    term->values = term->values > 1 ? term->values : 0;
    for (size_t k = 0; k < KF_SIZE_KNOTS; k++)
        exact[k] = term->knot[k] = term->values > 0 ? term->knot[k] : 0;
    for (size_t k = 0; k < KF_SIZE_KNOTS; k++) {
        double gap = INFINITY;
        for (size_t other = 0; other < KF_SIZE_KNOTS; other++)
            gap = exact[other] == exact[k] ? gap : fmin(gap, fabs(exact[other] - exact[k]));
        double step = exp2(floor(log2(gap / 4)));
        double lot = kf_random_uniform(&(kf_random){kf_hash(exact, sizeof exact, 0)});
        double rounded = step * floor(exact[k] / step + lot);
        term->knot[k] = isfinite(rounded) ? rounded : exact[k];
    }
}

static void find_knots(kf_size_term *term, size_t t, const kf_size_source *sources,
                       size_t source_count, kf_residuals residuals, point *points) {
    size_t count = 0, sampled = kf_least(residuals.count, KNOT_SAMPLE);
    for (size_t i = 0; i < sampled; i++)
        if (!isnan(residuals.residual[i].inputs[t]))
            points[count++] =
                (point){residuals.residual[i].inputs[t], (double)residuals.count / (double)sampled};
    for (const kf_size_source *source = sources; source_count--; source++) {
        size_t own = index_in(source, t);
        const kf_size_term *old = own < source->size->terms ? &source->size->term[own] : NULL;
        for (size_t k = 0; old && source->share * old->values > 1e-6 && k < KF_SIZE_KNOTS; k++)
            points[count++] = (point){old->knot[k], source->share * old->values / KF_SIZE_KNOTS};
    }
    place_knots(term, points, count);
    round_knots(term);
}

/* Adds the source's evidence to that of term `t`, and its effects times their firmness. */
static void take_over(kf_error_size *size, size_t t, const kf_size_source *source, double prior) {
    size_t own = index_in(source, t);
    if (own >= source->size->terms)
        return;
    const kf_size_term *old = &source->size->term[own], *term = &size->term[t];
    for (uint32_t slot = 0; old->categorical == term->categorical && slot < old->slots; slot++) {
        place from = {slot, 0};
        uint32_t to = slot;
        if (!term->categorical && slot >= KF_FIRST_KNOT_SLOT)
            from = place_of(old, term->knot[slot - KF_FIRST_KNOT_SLOT]);
        if (term->categorical && slot >= FIRST_CATEGORY_SLOT && source->map)
            to = category_slot(term, source->map->category[own - 1][slot - FIRST_CATEGORY_SLOT]);
        double evidence = read_at(old->evidence, from);
        term->evidence[to] += source->share * evidence;
        term->effect[to] += source->share * (prior + evidence) * read_at(old->effect, from);
    }
}

static void inherit(kf_error_size *size, const kf_size_source *sources, size_t source_count,
                    kf_residuals residuals, point *points) {
    for (size_t t = 0; t < size->terms; t++) {
        kf_size_term *term = &size->term[t];
        if (!term->categorical)
            find_knots(term, t, sources, source_count, residuals, points);
        double prior = prior_precision(size, t);
        for (size_t s = 0; s < source_count; s++)
            if (index_in(&sources[s], t) < sources[s].size->terms)
                prior = fmin(prior, prior_precision(sources[s].size, index_in(&sources[s], t)));
        for (size_t s = 0; s < source_count; s++)
            take_over(size, t, &sources[s], prior);
        for (size_t slot = 0; slot < term->slots; slot++)
            term->effect[slot] = within(term->effect[slot] / (prior + term->evidence[slot]),
                                        -LARGEST_EFFECT, LARGEST_EFFECT);
    }
    for (size_t s = 0; s < source_count; s++) {
        double weight = sources[s].share * sources[s].size->residuals;
        size->residuals += weight;
        if (weight > 0)
            size->unit += weight / size->residuals * (sources[s].size->unit - size->unit);
    }
}

/* ---- Learning ------------------------------------------------------------------------------- */

double kf_typical_ratio(const double *ratios, size_t count, double prior) {
    double typical = 1;
    for (int round = 0; round < 8; round++) {
        double sum = prior;
        for (size_t i = 0; i < count; i++)
            sum += within(ratios[i], 0, LARGEST_RATIO * typical);
        typical = sum / ((double)count + prior);
    }
    return typical;
}

/* Backfitting of the Laplace likelihood, under a normal prior around the inherited effects. */
typedef struct {
    kf_error_size *size;
    size_t count;
    place *places;  /* [terms][count] */
    double *ratios; /* [count] */
    double *moved;  /* [terms][MOST_SLOTS]: from the inherited effects */
    double inertia, inherited_unit;
} fitting;

static void fit_unit(fitting *fit) {
    kf_error_size *size = fit->size;
    /* The prior stands at the inherited unit, so the ratios are measured from there. */
    double from = fit->inertia > 0 ? fit->inherited_unit : size->unit;
    for (size_t i = 0; i < fit->count; i++)
        fit->ratios[i] *= size->unit / from;
    size->unit = within(from * kf_typical_ratio(fit->ratios, fit->count, fit->inertia), LEAST_UNIT,
                        MOST_UNIT);
    for (size_t i = 0; i < fit->count; i++)
        fit->ratios[i] *= from / size->unit;
}

/* One step of Fisher scoring. On the `last`, the residuals join the evidence. */
static void fit_term(fitting *fit, size_t t, bool last) {
    kf_size_term *term = &fit->size->term[t];
    const place *places = fit->places + t * fit->count;
    double *moved = fit->moved + t * MOST_SLOTS, prior = prior_precision(fit->size, t);
    double step[MOST_SLOTS + 1] = {0}, seen[MOST_SLOTS + 1] = {0};
    for (size_t i = 0; i < fit->count; i++) {
        add_at(step, places[i], within(fit->ratios[i], 0, LARGEST_RATIO) - 1);
        add_at(seen, places[i], 1);
    }
    for (size_t slot = 0; slot < term->slots; slot++) {
        double firmness = prior + term->evidence[slot];
        step[slot] = within((step[slot] - firmness * moved[slot]) / (seen[slot] + firmness), -1, 1);
        moved[slot] += step[slot];
        term->effect[slot] += step[slot];
        term->evidence[slot] += last ? seen[slot] : 0;
    }
    for (size_t i = 0; i < fit->count; i++)
        fit->ratios[i] *= expf((float)-read_at(step, places[i]));
}

static double mean_error(kf_residuals residuals) {
    double mean = 0;
    for (size_t i = 0; i < residuals.count; i++)
        mean += fabs(residuals.residual[i].error) / (double)residuals.count;
    return mean;
}

static void fit_residuals(fitting *fit, kf_residuals residuals) {
    kf_error_size *size = fit->size;
    if (size->unit == 0 && mean_error(residuals) == 0)
        return;
    size->unit = within(size->unit > 0 ? size->unit : mean_error(residuals), LEAST_UNIT, MOST_UNIT);
    for (size_t i = 0; i < residuals.count; i++) {
        const kf_residual *residual = &residuals.residual[i];
        fit->ratios[i] = fabs(residual->error) / kf_error_size_at(size, residual->inputs);
        for (size_t t = 0; t < size->terms; t++)
            fit->places[t * residuals.count + i] = place_of(&size->term[t], residual->inputs[t]);
    }
    fit_unit(fit);
    for (int pass = 1; pass <= PASSES; pass++) {
        for (size_t t = 0; t < size->terms; t++)
            fit_term(fit, t, pass == PASSES);
        fit_unit(fit);
    }
    size->residuals += (double)residuals.count;
}

kf_error_size kf_error_size_learn(const kf_shape *shape, const kf_size_source *sources,
                                  size_t source_count, kf_residuals residuals, kf_arena *arena,
                                  kf_arena *scratch) {
    kf_error_size size = blank(shape, arena);
    point *points = KF_NEW(scratch, point, KNOT_SAMPLE + source_count * KF_SIZE_KNOTS);
    fitting fit = {&size, residuals.count,
                   kf_alloc(scratch, size.terms, residuals.count * sizeof(place)),
                   KF_NEW(scratch, double, residuals.count),
                   kf_alloc(scratch, size.terms, MOST_SLOTS * sizeof(double))};
    if (arena->failed || scratch->failed)
        return size;
    inherit(&size, sources, source_count, residuals, points);
    fit.inertia = size.unit > 0 ? fmin(size.residuals, UNIT_INERTIA) : 0;
    fit.inherited_unit = size.unit;
    if (residuals.count > 0)
        fit_residuals(&fit, residuals);
    return size;
}

void kf_error_size_correct(kf_error_size *size, kf_residuals residuals, const double *excess) {
    double columns = 0;
    for (size_t t = 0; t < size->terms; t++)
        columns += size->term[t].categorical;
    for (size_t t = 0; t < size->terms; t++) {
        const kf_size_term *term = &size->term[t];
        if (!term->categorical)
            continue;
        double sum[MOST_SLOTS] = {0}, rows[MOST_SLOTS] = {0};
        for (size_t i = 0; i < residuals.count; i++) {
            uint32_t slot = place_of(term, residuals.residual[i].inputs[t]).slot;
            sum[slot] += excess[i];
            rows[slot]++;
        }
        for (size_t slot = 0; slot < term->slots; slot++) {
            double step = sum[slot] / fmax(rows[slot], CORRECTION_ROWS) / columns;
            term->effect[slot] = within(term->effect[slot] + step, -LARGEST_EFFECT, LARGEST_EFFECT);
        }
    }
}

/* ---- The file ------------------------------------------------------------------------------- */

void kf_error_size_save(const kf_error_size *size, kf_writer *out) {
    kf_write_f64(out, size->unit);
    kf_write_f64(out, size->residuals);
    for (const kf_size_term *term = size->term; term < size->term + size->terms; term++) {
        if (!term->categorical) {
            kf_write_f64(out, term->values);
            kf_write(out, term->knot, sizeof term->knot);
        }
        for (size_t slot = 0; slot < term->slots; slot++) {
            kf_write_f64(out, term->effect[slot]);
            kf_write_f64(out, term->evidence[slot]);
        }
    }
}

static double read_within(kf_reader *in, double low, double high) {
    double value = kf_read_f64(in);
    kf_expect(in, value >= low && value <= high);
    return value;
}

kf_error_size kf_error_size_load(kf_reader *in, const kf_shape *shape, kf_arena *arena) {
    const double most_weight = 1e15;
    kf_error_size size = blank(shape, arena);
    size.unit = read_within(in, 0, 2 * MOST_UNIT);
    size.residuals = read_within(in, 0, most_weight);
    for (size_t t = 0; !arena->failed && t < size.terms; t++) {
        kf_size_term *term = &size.term[t];
        term->values = term->categorical ? 0 : read_within(in, 0, most_weight);
        for (size_t k = 0; !term->categorical && k < KF_SIZE_KNOTS; k++)
            term->knot[k] = kf_read_f64(in);
        for (size_t slot = 0; slot < term->slots; slot++) {
            term->effect[slot] = read_within(in, -2 * LARGEST_EFFECT, 2 * LARGEST_EFFECT);
            term->evidence[slot] = read_within(in, 0, most_weight);
        }
    }
    return size;
}
