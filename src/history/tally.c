#include "history/tally.h"

#include <stdbool.h>
#include <string.h>

static float bounded(double value) {
    return fabs(value) < 1e-30 ? 0 : (float)fmax(-1e30, fmin(value, 1e30));
}

/* The usual value of a number has the middle half-lives. */
static int span_of_number(int index) {
    return 1 + index % KF_NUMBER_SPANS;
}

void kf_tally_of_row(const kf_entity_plan *plan, const double *numbers, float *tally) {
    memset(tally, 0, (size_t)kf_entity_floats(plan) * sizeof *tally);
    for (int span = 0; span < KF_SPANS; span++)
        tally[KF_ROWS_AT + span] = 1;
    float *sums = tally + kf_numbers_at(plan);
    for (int i = 0; i < plan->numbers * KF_NUMBER_SPANS; i++, sums += 2)
        if (!isnan(numbers[i / KF_NUMBER_SPANS])) {
            sums[0] = 1;
            sums[1] = bounded(numbers[i / KF_NUMBER_SPANS]);
        }
}

void kf_tally_of_label(const kf_entity_plan *plan, double count, const double *sums, double lead,
                       float *tally) {
    memset(tally, 0, (size_t)kf_entity_floats(plan) * sizeof *tally);
    tally[KF_LABEL_LEAD] = bounded(lead);
    for (int span = 0; span < KF_SPANS; span++) {
        tally[KF_LABELS_AT + span] = (float)count;
        for (int k = 0; k < plan->rates; k++)
            tally[KF_RATES_AT + k * KF_SPANS + span] = bounded(sums[k]);
    }
}

/* By how much each side's sums shrink, for each half-life. */
typedef struct {
    double own[KF_SPANS], other[KF_SPANS];
} decays;

static decays decays_for(double later) {
    decays kept;
    for (int span = 0; span < KF_SPANS; span++) {
        kept.own[span] = later > 0 ? kf_faded(later, span) : 1;
        kept.other[span] = later < 0 ? kf_faded(-later, span) : 1;
    }
    return kept;
}

static void add_sum(float *own, const float *other, int at, const decays *kept, int span) {
    own[at] = bounded(kept->own[span] * own[at] + kept->other[span] * other[at]);
}

static bool has_labels(const kf_entity_plan *plan, const float *tally) {
    bool found = false;
    for (int at = KF_LABELS_AT + KF_SPANS - 1; at < kf_numbers_at(plan); at += KF_SPANS)
        found |= tally[at] != 0;
    return found;
}

static void add_labels(const kf_entity_plan *plan, float *own, const float *other, double later) {
    double ours = own[KF_LABEL_LEAD], theirs = later + other[KF_LABEL_LEAD];
    if (has_labels(plan, other)) {
        ours = has_labels(plan, own) ? ours : theirs;
        decays kept = decays_for(theirs - ours);
        for (int at = KF_LABELS_AT; at < kf_numbers_at(plan); at++)
            add_sum(own, other, at, &kept, (at - KF_LABELS_AT) % KF_SPANS);
        ours = fmax(ours, theirs);
    }
    own[KF_LABEL_LEAD] = has_labels(plan, own) ? bounded(ours - fmax(later, 0)) : 0;
}

void kf_tally_add(const kf_entity_plan *plan, float *own, const float *other, double later) {
    add_labels(plan, own, other, later);
    if (other[KF_ROWS_AT + KF_SPANS - 1] == 0 && later <= 0)
        return;
    decays kept = decays_for(later);
    for (int span = 0; span < KF_SPANS; span++)
        add_sum(own, other, KF_ROWS_AT + span, &kept, span);
    for (int i = 0; i < 2 * plan->numbers * KF_NUMBER_SPANS; i++)
        add_sum(own, other, kf_numbers_at(plan) + i, &kept, span_of_number(i / 2));
}
