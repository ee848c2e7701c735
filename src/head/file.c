#include "head/file.h"

#include <string.h>

#include "head/shifts.h"

/* No number of a sound head comes near this, and sums of such numbers stay finite. */
static const double LARGEST = 1e30;

enum { UNIT_PAIRS = KF_HEAD_UNITS * KF_HEAD_UNITS };

static bool is_for_learning(size_t field) {
    return field == KF_FADING_VARIANCE || field == KF_COVARIANCE;
}

/* Most fields are the same in all slots until the head has followed a stream, and are then written
 * once. */
static void save_field(const kf_records *slots, size_t field, kf_writer *out) {
    bool varies = false;
    for (size_t slot = 1; slot < slots->count && !varies; slot++)
        varies = kf_record(slots, slot)[field] != kf_record(slots, 0)[field];
    kf_write_u8(out, varies);
    for (size_t slot = 0; slot < slots->count && (varies || slot == 0); slot++)
        kf_write(out, kf_record(slots, slot) + field, sizeof(float));
}

static void save_agreement(kf_agreement agreement, kf_writer *out) {
    kf_write_f64(out, agreement.sum);
    kf_write_f64(out, agreement.chance);
}

static void save_group(const kf_head_group *group, size_t outputs, bool slim, kf_writer *out) {
    kf_write(out, group->variance, sizeof group->variance);
    for (size_t field = 0; field < group->slots.width; field++)
        if (!slim || !is_for_learning(field))
            save_field(&group->slots, field, out);
    if (slim)
        return;
    save_agreement(group->agreement, out);
    kf_write_u32(out, group->unswept_rows);
    kf_write(out, &group->unswept_fade, sizeof(float));
    kf_write_u32(out, group->suspect);
    kf_write(out, group->suspicion, kf_shift_sums(outputs) * sizeof(float));
    kf_write_u8(out, group->has_strayed);
}

static void save_units(const kf_units *units, size_t outputs, bool slim, kf_writer *out) {
    kf_write_u8(out, units->weights != NULL);
    if (!units->weights)
        return;
    kf_write(out, units->centre, sizeof units->centre);
    kf_write(out, &units->scale, sizeof(float));
    kf_write(out, units->weights, outputs * KF_HEAD_UNITS * sizeof(float));
    if (!slim)
        kf_write(out, units->covariance, UNIT_PAIRS * sizeof(float));
}

static void save_learning(const kf_head *head, kf_writer *out) {
    const kf_present *present = &head->present;
    const double numbers[] = {head->dispersion, head->mean_weight, head->rows_weighed,
                              present->now,     present->until,    present->latest,
                              present->stride,  present->strides,  present->waited,
                              present->support, head->judged_rows};
    kf_write(out, numbers, sizeof numbers);
    kf_write_u32(out, head->passed_over);
    kf_write_u32(out, present->date);
    kf_write(out, present->lateness, kf_head_features(head) * sizeof(float));
    kf_write(out, &head->gains, sizeof head->gains);
    kf_write(out, &head->units.variance, sizeof(float));
    save_agreement(head->units.agreement, out);
}

void kf_head_save(const kf_head *head, bool slim, kf_writer *out) {
    const kf_fade *fade = &head->present.fade;
    size_t outputs = head->basis.loss.outputs;
    kf_write_u8(out, slim);
    kf_write_u8(out, head->levels_only);
    kf_write_f64(out, head->noise);
    kf_write_u32(out, fade->feature);
    kf_write(out, (double[]){fade->from, fade->to, fade->rate}, 3 * sizeof(double));
    for (size_t g = 0; g < head->groups; g++)
        save_group(&head->group[g], outputs, slim, out);
    save_units(&head->units, outputs, slim, out);
    if (!slim)
        save_learning(head, out);
}

static double read_number(kf_reader *in, double least, double most) {
    double value = kf_read_f64(in);
    return kf_expect(in, value >= least && value <= most) ? value : least;
}

/* Reads `count` floats of at least `least` into `to`, `stride` apart. */
static void read_floats(kf_reader *in, size_t count, double least, float *to, size_t stride) {
    const char *bytes = kf_read(in, count * sizeof *to);
    for (size_t i = 0; bytes && to && i < count; i++) {
        memcpy(to + i * stride, bytes + i * sizeof *to, sizeof *to);
        kf_expect(in, to[i * stride] >= least && to[i * stride] <= LARGEST);
    }
}

static void load_field(kf_reader *in, const kf_records *slots, size_t field, float *all) {
    bool varies = kf_read_u8(in);
    read_floats(in, varies ? slots->count : slots->count > 0, field < KF_COVARIANCE ? 0 : -LARGEST,
                all + field, slots->width);
    for (size_t slot = 1; !varies && slot < slots->count; slot++)
        all[slot * slots->width + field] = all[field];
}

static kf_agreement load_agreement(kf_reader *in) {
    double sum = kf_read_f64(in);
    return (kf_agreement){sum, kf_read_f64(in)};
}

static void load_group(kf_reader *in, kf_head *head, bool slim, kf_head_group *group) {
    float *all = kf_records_edit(&group->slots, head->arena);
    read_floats(in, KF_PARTS, 0, group->variance, 1);
    kf_expect(in, group->variance[KF_LASTING] > 0);
    for (size_t field = 0; all && !in->damaged && field < group->slots.width; field++)
        if (!slim || !is_for_learning(field))
            load_field(in, &group->slots, field, all);
    if (slim)
        return;
    group->agreement = load_agreement(in);
    group->unswept_rows = kf_read_u32(in);
    read_floats(in, 1, 0, &group->unswept_fade, 1);
    group->suspect = kf_read_u32(in);
    kf_expect(in, group->unswept_fade <= 1 &&
                      (group->suspect < group->slots.count || group->suspect == 0));
    read_floats(in, kf_shift_sums(head->basis.loss.outputs), -LARGEST, group->suspicion, 1);
    group->has_strayed = kf_read_u8(in);
}

static void load_units(kf_reader *in, kf_head *head, bool slim) {
    size_t outputs = head->basis.loss.outputs;
    kf_units *units = &head->units;
    if (!kf_read_u8(in))
        return;
    *units = kf_units_new(units->variance, NULL, 0, outputs, head->arena);
    read_floats(in, KF_HEAD_UNITS, -LARGEST, units->centre, 1);
    read_floats(in, 1, 0, &units->scale, 1);
    read_floats(in, outputs * KF_HEAD_UNITS, -LARGEST, units->weights, 1);
    read_floats(in, slim ? 0 : UNIT_PAIRS, -LARGEST, units->covariance, 1);
}

static uint32_t load_date(kf_reader *in, const kf_grid *grid) {
    uint32_t date = kf_read_u32(in);
    bool is_sound = date == KF_NO_DATE || (date < grid->features && grid->axis[date].knot);
    return kf_expect(in, is_sound) ? date : KF_NO_DATE;
}

static void load_learning(kf_reader *in, kf_head *head) {
    kf_present *present = &head->present;
    head->dispersion = read_number(in, 1, LARGEST);
    head->mean_weight = read_number(in, 0, INFINITY);
    head->rows_weighed = read_number(in, 0, LARGEST);
    present->now = kf_read_f64(in);
    present->until = kf_read_f64(in);
    present->latest = kf_read_f64(in);
    present->stride = read_number(in, 0, INFINITY);
    present->strides = read_number(in, 0, LARGEST);
    present->waited = read_number(in, 0, LARGEST);
    present->support = read_number(in, 0, LARGEST);
    head->judged_rows = read_number(in, 0, LARGEST);
    head->passed_over = kf_read_u32(in);
    present->date = load_date(in, &head->basis.grid);
    read_floats(in, kf_head_features(head), 0, present->lateness, 1);
    head->gains.rows = read_number(in, 0, LARGEST);
    for (size_t a = 0; a < KF_GAINS; a++)
        head->gains.moment[a] = kf_read_f64(in);
    for (size_t a = 0; a < KF_GAINS; a++)
        for (size_t b = 0; b < KF_GAINS; b++)
            head->gains.gram[a][b] = kf_read_f64(in);
    read_floats(in, 1, 0, &head->units.variance, 1);
    head->units.agreement = load_agreement(in);
}

void kf_head_load(kf_reader *in, kf_head *head) {
    kf_fade *fade = &head->present.fade;
    bool slim = kf_read_u8(in);
    head->levels_only = kf_read_u8(in);
    head->noise = kf_bounded_noise(kf_read_f64(in));
    fade->feature = load_date(in, &head->basis.grid);
    fade->from = kf_read_f64(in);
    fade->to = read_number(in, fade->from, INFINITY);
    fade->rate = read_number(in, 0, INFINITY);
    for (size_t g = 0; g < head->groups; g++)
        load_group(in, head, slim, &head->group[g]);
    load_units(in, head, slim);
    if (!slim)
        load_learning(in, head);
}
