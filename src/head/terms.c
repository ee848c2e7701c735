#include "head/terms.h"

#include <string.h>

#include "head/curves.h"

/* The constant, and for a number its slope and the two ends of a segment. */
static size_t most_terms(size_t features) {
    return 1 + 3 * features;
}

size_t kf_head_row_bytes(size_t features, size_t outputs) {
    return most_terms(features) * sizeof(kf_term) + features * (sizeof(double) + sizeof(float)) +
           2 * outputs * sizeof(float);
}

kf_head_row kf_head_row_in(void *bytes, size_t features, size_t outputs) {
    kf_head_row row = {.term = bytes};
    row.cells = (void *)(row.term + most_terms(features));
    row.positions = (void *)(row.cells + features);
    row.lead = row.positions + features;
    row.scores = row.lead + outputs;
    return row;
}

kf_head_row kf_head_row_new(size_t features, size_t outputs, kf_arena *arena) {
    void *bytes = kf_alloc(arena, kf_head_row_bytes(features, outputs), 1);
    return bytes ? kf_head_row_in(bytes, features, outputs) : (kf_head_row){0};
}

static void add_term(const kf_head *head, size_t group, size_t slot, float input,
                     kf_head_row *row) {
    if (input != 0)
        row->term[row->terms++] = (kf_term){(uint32_t)group, (uint32_t)slot, input,
                                            kf_record(&head->group[group].slots, slot)};
}

/* The slot of a category, or a number past the last if it has none. */
static size_t level_slot(double cell) {
    return isnan(cell) ? KF_MISSING_SLOT : cell >= 0 ? 1 + (size_t)cell : SIZE_MAX;
}

static void add_feature(const kf_head *head, kf_network_row source, size_t feature,
                        kf_head_row *row) {
    size_t index = KF_FIRST_FEATURE_GROUP + feature;
    const kf_head_group *group = &head->group[index];
    if (group->kind == KF_LEVELS && level_slot(source.cells[feature]) < group->slots.count)
        add_term(head, index, level_slot(source.cells[feature]), 1, row);
    if (!kf_head_has_curve(head, feature))
        return;
    float position = kf_curve_position(&head->basis.grid.axis[feature], source.positions[feature]);
    size_t slot = (size_t)position;
    add_term(head, index, slot, (float)slot + 1 - position, row);
    add_term(head, index, slot + 1, position - (float)slot, row);
}

static void find_terms(const kf_head *head, kf_network_row source, kf_head_row *row) {
    row->terms = 0;
    for (size_t j = 0; j < kf_head_features(head); j++)
        if (!head->levels_only || kf_group_of(head, j)->is_wide)
            add_feature(head, source, j, row);
    if (head->levels_only)
        return;
    add_term(head, KF_CONSTANT, 0, 1, row);
    for (size_t j = 0; j < kf_head_features(head); j++)
        if (kf_head_has_slope(head, j))
            add_term(head, KF_SLOPES, j,
                     kf_centred_rank(&head->basis.grid.axis[j], source.positions[j]), row);
}

const kf_term *kf_group_end(const kf_head_row *row, const kf_term *first) {
    const kf_term *end = first;
    while (end < row->term + row->terms && end->group == first->group)
        end++;
    return end;
}

/* Each group is summed by itself, so that a monotone curve stays monotone when it is rounded. */
static double sum_groups(const kf_head_row *row, size_t output, size_t outputs) {
    double lasting = 0, fading = 0;
    for (const kf_term *term = row->term, *end; term < row->term + row->terms; term = end) {
        end = kf_group_end(row, term);
        lasting += kf_sum_terms(term, end, kf_weights_at(KF_LASTING, outputs) + output);
        fading += kf_sum_terms(term, end, kf_weights_at(KF_FADING, outputs) + output);
    }
    return lasting + row->fade * fading;
}

void kf_head_read(const kf_head *head, kf_network_row source, float fade, kf_head_row *row) {
    size_t outputs = head->basis.loss.outputs;
    row->fade = head->levels_only ? 0 : fade;
    row->has_units = row->fade > 0 && source.hidden && head->units.weights;
    if (row->has_units)
        kf_units_read(&head->units, source.hidden, fade, row->unit);
    find_terms(head, source, row);
    const float *slopes = kf_record(&head->group[KF_SCORE].slots, 0) + KF_FIRST_WEIGHT;
    double slope = head->levels_only ? 0 : slopes[0] + (double)fade * slopes[outputs];
    for (size_t k = 0; k < outputs; k++) {
        double base = head->levels_only ? source.scores[k] : head->basis.base[k];
        double sum = sum_groups(row, k, outputs);
        if (row->has_units)
            sum += kf_units_dot(head->units.weights + k * KF_HEAD_UNITS, row->unit);
        row->lead[k] = (float)(source.scores[k] - base);
        row->scores[k] = (float)(base + (1 + slope) * (source.scores[k] - base) + sum);
    }
}

kf_network_row kf_gather_row(const kf_head *head, const kf_scored_rows *scored, size_t index,
                             kf_head_row *row) {
    kf_rows_gather(&scored->rows, index, 1, row->cells);
    if (!head->levels_only)
        kf_grid_encode(&head->basis.grid, row->cells, 1, scored->rows.features, row->positions);
    bool has_hidden = scored->hidden && index >= scored->first_hidden;
    return (kf_network_row){
        row->cells, row->positions, scored->scores + index * head->basis.loss.outputs,
        has_hidden ? scored->hidden + (index - scored->first_hidden) * KF_HEAD_UNITS : NULL};
}

void kf_head_read_scored(const kf_head *head, const kf_scored_rows *scored, size_t index,
                         kf_head_row *row) {
    kf_network_row source = kf_gather_row(head, scored, index, row);
    kf_head_read(head, source, kf_fade_at(&head->present.fade, source.cells), row);
}

double kf_curve_at(const kf_head *head, size_t feature, size_t slot, size_t index) {
    const kf_axis *axis = &head->basis.grid.axis[feature];
    const kf_records *slots = &kf_group_of(head, feature)->slots;
    double position = kf_curve_position(axis, (float)slot), far = position - floor(position);
    double rank = kf_head_has_slope(head, feature) ? kf_centred_rank(axis, (float)slot) : 0;
    return (1 - far) * kf_record(slots, (size_t)position)[index] +
           far * kf_record(slots, (size_t)position + 1)[index] +
           rank * kf_record(&head->group[KF_SLOPES].slots, feature)[index];
}

/* The errors that intervals are made of include what is uncertain in an ordinary slot. So only the
 * variance beyond that of a slot with one row counts. */
double kf_head_uncertainty(const kf_head *head, const double *cells) {
    double variance = 0;
    for (size_t j = 0; j < kf_head_features(head); j++) {
        const kf_head_group *group = kf_group_of(head, j);
        if (group->kind == KF_CURVE && !isnan(cells[j]))
            continue;
        size_t slot = level_slot(cells[j]);
        double own = slot < group->slots.count ? kf_record(&group->slots, slot)[KF_LASTING_VARIANCE]
                                               : group->variance[KF_LASTING];
        variance += fmax(own - 1, 0);
    }
    return variance * kf_variance_unit(&head->basis.loss, head->noise);
}
