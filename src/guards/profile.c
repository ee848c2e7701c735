#include "guards/profile.h"

#include <float.h>
#include <math.h>

enum { ROWS_PER_POLL = 1024 };

/* Values and counts are cut off here, so that their squares and sums stay finite. */
static const double LARGEST = 1e150;

static size_t categories_of(kf_feature feature) {
    return feature.categorical ? feature.categories : 0;
}

static size_t monthly_count(const kf_profile *profile) {
    return KF_MONTHS * (profile->features + 1);
}

kf_status kf_profile_new(const kf_shape *shape, kf_arena *arena, kf_error *error,
                         kf_profile *profile) {
    size_t categories = shape->classes;
    for (size_t j = 0; j < shape->features; j++)
        categories += categories_of(shape->feature[j]);
    kf_summary *summaries = KF_NEW(arena, kf_summary, shape->features);
    double *counts = KF_NEW(arena, double, categories);
    if (!summaries || !counts)
        return kf_fail_no_memory(error);
    for (size_t j = 0; j < shape->features; j++) {
        summaries[j] =
            (kf_summary){.categories = categories_of(shape->feature[j]), .counts = counts};
        counts += summaries[j].categories;
    }
    *profile = (kf_profile){shape->features, summaries,
                            .target = {.categories = shape->classes, .counts = counts}};
    while (profile->month_feature < shape->features &&
           !shape->feature[profile->month_feature].is_month)
        profile->month_feature++;
    if (profile->month_feature < shape->features)
        profile->monthly = KF_NEW(arena, kf_summary, monthly_count(profile));
    return kf_arena_check(arena, error);
}

static void count_up(double *count, double more) {
    *count = *count + more < LARGEST ? *count + more : LARGEST;
}

/* Chan's rule for the mean and variance of two sets of rows together. */
static void add_numbers(kf_summary *summary, const kf_summary *part) {
    if (part->present == 0)
        return;
    bool first = summary->present == 0;
    count_up(&summary->present, part->present);
    double share = part->present / summary->present;
    double gap = part->mean - summary->mean;
    summary->mean += share * gap;
    summary->variance =
        (1 - share) * (summary->variance + share * gap * gap) + share * part->variance;
    summary->low = first || part->low < summary->low ? part->low : summary->low;
    summary->high = first || part->high > summary->high ? part->high : summary->high;
}

static void add_cell(kf_summary *summary, double cell, double weight) {
    if (isnan(cell)) {
        summary->missing++;
    } else if (summary->categories == 0) {
        double value = fabs(cell) < LARGEST ? cell : copysign(LARGEST, cell);
        add_numbers(summary,
                    &(kf_summary){.present = 1, .mean = value, .low = value, .high = value});
    } else {
        summary->present++;
        if (cell >= 0)
            count_up(&summary->counts[(size_t)cell], weight);
    }
}

static double target_of(const kf_rows *rows, size_t row) {
    return rows->target ? kf_target(rows, row) : NAN;
}

static void add_to_month(kf_profile *profile, const kf_rows *rows, size_t row) {
    double month = kf_cell(rows, row, profile->month_feature) - 1;
    for (size_t j = 0; month >= 0 && month < KF_MONTHS && j <= profile->features; j++)
        add_cell(kf_monthly(profile, (size_t)month, j),
                 j < profile->features ? kf_cell(rows, row, j) : target_of(rows, row), 1);
}

kf_status kf_profile_of(const kf_shape *shape, const kf_rows *rows, kf_arena *arena, kf_job *job,
                        kf_profile *profile) {
    KF_TRY(kf_profile_new(shape, arena, job->error, profile));
    for (size_t i = 0; i < rows->count; i++) {
        for (size_t j = 0; j < shape->features; j++)
            add_cell(&profile->feature[j], kf_cell(rows, i, j), 1);
        add_cell(&profile->target, target_of(rows, i), kf_weight(rows, i));
        profile->largest_weight = fmax(profile->largest_weight, kf_weight(rows, i));
        profile->ranges = KF_ROUNDED_RANGES;
        if (profile->monthly)
            add_to_month(profile, rows, i);
        if (i % ROWS_PER_POLL == 0)
            KF_TRY(kf_poll(job));
    }
    return KF_OK;
}

void kf_summary_add(kf_summary *summary, const kf_summary *part) {
    add_numbers(summary, part);
    count_up(&summary->missing, part->missing);
}

double kf_size_of(const kf_summary *summary) {
    return hypot(summary->mean, sqrt(summary->variance));
}

double kf_variance_of(const kf_summary *target) {
    double total = 0;
    double squares = 0;
    for (size_t c = 0; c < target->categories; c++) {
        total += target->counts[c];
        squares += target->counts[c] * target->counts[c];
    }
    return target->categories ? 1 - squares / (total * total) : target->variance;
}

static void add_summary(kf_summary *summary, const kf_summary *part, const uint32_t *map) {
    kf_summary_add(summary, part);
    for (size_t c = 0; c < part->categories; c++)
        count_up(&summary->counts[map ? map[c] : c], part->counts[c]);
}

/* Outwards, to multiples of a power of two that is 1/32 to 1/16 of the width. */
kf_range kf_range_of(const kf_profile *profile, const kf_summary *summary) {
    kf_range exact = {summary->low, summary->high};
    if (profile->ranges != KF_ROUNDED_RANGES || !isnormal((exact.high - exact.low) / 32))
        return exact;
    int exponent;
    frexp(exact.high - exact.low, &exponent);
    double step = ldexp(1, exponent - 5);
    return (kf_range){fmax(step * floor(exact.low / step), -LARGEST),
                      fmin(step * ceil(exact.high / step), LARGEST)};
}

kf_bounds kf_target_bounds(const kf_profile *profile) {
    if (profile->ranges == KF_IDLE_RANGES || profile->target.categories > 0)
        return (kf_bounds){0};
    kf_range target = kf_range_of(profile, &profile->target);
    double margin = (target.high - target.low) / 4;
    /* A summary cuts off values beyond LARGEST. */
    return (kf_bounds){true,
                       target.low >= 0         ? fmax(target.low - margin, 0)
                       : target.low > -LARGEST ? target.low - margin
                                               : -DBL_MAX,
                       target.high < LARGEST ? target.high + margin : DBL_MAX};
}

double kf_class_share(const kf_summary *target, size_t class) {
    double total = 0;
    for (size_t c = 0; c < target->categories; c++)
        total += target->counts[c];
    return target->counts[class] / total;
}

void kf_label_signal_add(kf_label_signal *signal, kf_label_signal more) {
    if (more.rows == 0)
        return;
    count_up(&signal->rows, more.rows);
    signal->correlation += (more.correlation - signal->correlation) * (more.rows / signal->rows);
}

static void add_months(kf_profile *profile, const kf_profile *part, const kf_shape_map *map) {
    for (size_t month = 0; month < KF_MONTHS; month++)
        for (size_t j = 0; j <= part->features; j++) {
            size_t own = j == part->features ? profile->features : map ? map->feature[j] : j;
            kf_summary_add(kf_monthly(profile, month, own), kf_monthly(part, month, j));
        }
}

void kf_profile_add(kf_profile *profile, const kf_profile *part, const kf_shape_map *map) {
    profile->ranges = part->ranges > profile->ranges ? part->ranges : profile->ranges;
    for (size_t j = 0; j < part->features; j++)
        add_summary(&profile->feature[map ? map->feature[j] : j], &part->feature[j],
                    map ? map->category[j] : NULL);
    add_summary(&profile->target, &part->target, map ? map->class : NULL);
    kf_label_signal_add(&profile->signal, part->signal);
    profile->largest_weight = fmax(profile->largest_weight, part->largest_weight);
    profile->recent_outliers = fmax(profile->recent_outliers, part->recent_outliers);
    if (profile->monthly && part->monthly)
        add_months(profile, part, map);
}

void kf_summary_save(const kf_summary *summary, kf_writer *out) {
    const double numbers[] = {summary->present,  summary->missing, summary->mean,
                              summary->variance, summary->low,     summary->high};
    kf_write(out, numbers, sizeof numbers);
    kf_write(out, summary->counts, summary->categories * sizeof *summary->counts);
}

void kf_profile_save(const kf_profile *profile, kf_writer *out) {
    for (size_t j = 0; j < profile->features; j++)
        kf_summary_save(&profile->feature[j], out);
    kf_summary_save(&profile->target, out);
    kf_write_f64(out, profile->signal.correlation);
    kf_write_f64(out, profile->signal.rows);
    kf_write_f64(out, profile->largest_weight);
    kf_write_f64(out, profile->recent_outliers);
    kf_write_u8(out, (uint8_t)profile->ranges);
    for (size_t i = 0; profile->monthly && i < monthly_count(profile); i++)
        kf_summary_save(&profile->monthly[i], out);
}

static double load_between(kf_reader *in, double low, double high) {
    double value = kf_read_f64(in);
    kf_expect(in, value >= low && value <= high);
    return value;
}

static kf_range_use load_use(kf_reader *in) {
    uint8_t use = kf_read_u8(in);
    return kf_expect(in, use <= KF_ROUNDED_RANGES) ? use : KF_IDLE_RANGES;
}

/* The limits leave room for rounding. */
void kf_summary_load(kf_reader *in, kf_summary *summary) {
    summary->present = load_between(in, 0, LARGEST);
    summary->missing = load_between(in, 0, LARGEST);
    summary->mean = load_between(in, -2 * LARGEST, 2 * LARGEST);
    summary->variance = load_between(in, 0, 100 * LARGEST * LARGEST);
    summary->low = load_between(in, -LARGEST, LARGEST);
    summary->high = load_between(in, summary->low, LARGEST);
    for (size_t c = 0; c < summary->categories; c++)
        summary->counts[c] = load_between(in, 0, LARGEST);
}

kf_status kf_profile_load(kf_reader *in, const kf_shape *shape, kf_arena *arena, kf_error *error,
                          kf_profile *profile) {
    KF_TRY(kf_profile_new(shape, arena, error, profile));
    for (size_t j = 0; j < profile->features; j++)
        kf_summary_load(in, &profile->feature[j]);
    kf_summary_load(in, &profile->target);
    profile->signal.correlation = load_between(in, -2, 2);
    profile->signal.rows = load_between(in, 0, LARGEST);
    if (in->version == 1)
        return KF_OK;
    profile->largest_weight = load_between(in, 0, INFINITY);
    profile->recent_outliers = load_between(in, 0, LARGEST);
    profile->ranges = load_use(in);
    for (size_t i = 0; profile->monthly && i < monthly_count(profile); i++)
        kf_summary_load(in, &profile->monthly[i]);
    return KF_OK;
}

void kf_profile_save_ranges(const kf_profile *profile, kf_writer *out) {
    for (size_t j = 0; profile->feature && j <= profile->features; j++) {
        const kf_summary *summary = j < profile->features ? &profile->feature[j] : &profile->target;
        kf_range range = kf_range_of(profile, summary);
        bool is_idle = j < profile->features && range.low == range.high; /* and may be one row's */
        kf_write_f64(out, is_idle ? 0 : range.low);
        kf_write_f64(out, is_idle ? 0 : range.high);
    }
    if (profile->feature)
        kf_write_u8(out, profile->ranges == KF_IDLE_RANGES ? KF_IDLE_RANGES : KF_EXACT_RANGES);
}

kf_status kf_profile_load_ranges(kf_reader *in, const kf_shape *shape, kf_arena *arena,
                                 kf_error *error, kf_profile *profile) {
    if (in->left == 0)
        return KF_OK;
    KF_TRY(kf_profile_new(shape, arena, error, profile));
    for (size_t j = 0; j <= profile->features; j++) {
        kf_summary *summary = j < profile->features ? &profile->feature[j] : &profile->target;
        summary->low = load_between(in, -LARGEST, LARGEST);
        summary->high = load_between(in, summary->low, LARGEST);
    }
    profile->ranges = load_use(in);
    return KF_OK;
}
