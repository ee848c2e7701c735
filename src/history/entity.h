/* What is kept of an entity, such as a customer, and the inputs that a row gets from that. The
 * library and every C file that it exports compile these very lines.
 *
 * Each sum comes once for each half-life, and a row counts in it by 2^(-age / half-life). A label
 * ages from when it could first be known. Times are in days. */
#ifndef KF_HISTORY_ENTITY_H
#define KF_HISTORY_ENTITY_H

#include <math.h>

enum { KF_SPANS = 4, KF_NUMBER_SPANS = 2, KF_MOST_RATES = 7, KF_MOST_USUAL = 4 };

static const double KF_HALF_LIFE[KF_SPANS] = {1, 7, 30, 1000};

/* A label rate is shrunk towards that of all rows, as if by so many more. */
static const double KF_PRIOR_LABELS = 3;

/* Rows that are only so much out of order count as in order. */
static const double KF_JITTER = 1.0 / 24;

typedef struct {
    int rates;   /* 1 for a value; else one for each class but the first */
    int numbers; /* whose usual values are kept */
    double prior[KF_MOST_RATES];
} kf_entity_plan;

/* An entity's floats are these, as of its last row. Then come the sums of its labels, [rate][span],
 * and of its numbers, [number][span][weight, sum]. Those of labels are as of KF_LABEL_LEAD later.
 */
enum {
    KF_ROWS_AT = 0,
    KF_LABEL_LEAD = KF_SPANS,
    KF_LABELS_AT,
    KF_RATES_AT = KF_LABELS_AT + KF_SPANS
};

static inline int kf_numbers_at(const kf_entity_plan *plan) {
    return KF_RATES_AT + plan->rates * KF_SPANS;
}

static inline int kf_entity_floats(const kf_entity_plan *plan) {
    return kf_numbers_at(plan) + 2 * plan->numbers * KF_NUMBER_SPANS;
}

enum {
    KF_MOST_ENTITY_FLOATS =
        KF_RATES_AT + KF_MOST_RATES * KF_SPANS + 2 * KF_MOST_USUAL * KF_NUMBER_SPANS
};

static inline int kf_entity_input_count(const kf_entity_plan *plan) {
    return 1 + (2 + plan->rates) * KF_SPANS + plan->numbers * KF_NUMBER_SPANS;
}

static inline double kf_faded(double age, int span) {
    return exp2(-age / KF_HALF_LIFE[span]);
}

/* Whether a row that comes so long after the entity's last may see its floats. An earlier one would
 * be told its future. */
static inline int kf_follows(const float *own, double gap) {
    return gap >= -KF_JITTER &&
           (own[KF_LABELS_AT + KF_SPANS - 1] == 0 ||
            gap >= own[KF_LABEL_LEAD] - 1e-5 * fabs((double)own[KF_LABEL_LEAD]));
}

static inline float kf_as_input(double value) {
    return fabs(value) < 1e30 ? (float)value : (float)NAN;
}

/* `own` is NULL for an entity without a past. */
static inline void kf_entity_inputs(const kf_entity_plan *plan, const float *own, double gap,
                                    const double *numbers, float *inputs) {
    static const float nothing[KF_MOST_ENTITY_FLOATS] = {0};
    gap = own ? fmax(gap, 0) : 0;
    *inputs++ = own ? kf_as_input(log(gap + 1e-5)) : (float)NAN;
    own = own ? own : nothing;
    for (int span = 0; span < KF_SPANS; span++) {
        double kept = kf_faded(fmax(gap - own[KF_LABEL_LEAD], 0), span);
        double labels = kept * own[KF_LABELS_AT + span];
        *inputs++ = kf_as_input(log1p(kf_faded(gap, span) * own[KF_ROWS_AT + span]));
        *inputs++ = kf_as_input(log1p(labels));
        for (int k = 0; k < plan->rates; k++) {
            double sum = kept * own[KF_RATES_AT + k * KF_SPANS + span];
            *inputs++ = kf_as_input((sum - plan->prior[k] * labels) / (labels + KF_PRIOR_LABELS));
        }
    }
    const float *sums = own + kf_numbers_at(plan);
    for (int i = 0; i < plan->numbers * KF_NUMBER_SPANS; i++, sums += 2) {
        double value = numbers[i / KF_NUMBER_SPANS];
        double usual = sums[0] > 0 ? sums[1] / sums[0] : (double)NAN;
        *inputs++ = kf_as_input(value == usual ? 0 : (value - usual) / (fabs(value) + fabs(usual)));
    }
}

#endif
