#include "metrics/threshold.h"

#include <math.h>
#include <string.h>

#include "base/number.h"

static const double BIN_WIDTH = 0.1, LARGEST = 1e300;

/* A precision is not trusted on fewer of the positives. */
static const double LEAST_RECALL = 0.02;

size_t kf_likeliest(const double *probabilities, size_t classes) {
    size_t best = 0;
    for (size_t c = 1; c < classes; c++)
        if (probabilities[c] > probabilities[best])
            best = c;
    return best;
}

size_t kf_decide(kf_decision decision, const double *probabilities, size_t classes) {
    if (decision.threshold == 0 || classes != 2)
        return kf_likeliest(probabilities, classes);
    size_t positive = kf_positive_class(decision);
    return probabilities[positive] >= decision.threshold ? positive : 1 - positive;
}

static bool is_share_after(const char *prefix, const char *text, double *share) {
    return strncmp(text, prefix, strlen(prefix)) == 0 &&
           kf_parse_double(text + strlen(prefix), share) && *share > 0 && *share < 1;
}

kf_status kf_parse_threshold(const char *text, kf_error *error, kf_threshold_goal *goal) {
    *goal = (kf_threshold_goal){KF_NO_GOAL};
    if (!text || strcmp(text, "none") == 0)
        return KF_OK;
    if (strcmp(text, "f1") == 0)
        goal->kind = KF_GOAL_F1;
    else if (is_share_after("", text, &goal->value))
        goal->kind = KF_GIVEN_THRESHOLD;
    else if (is_share_after("precision=", text, &goal->value))
        goal->kind = KF_GOAL_PRECISION;
    else if (is_share_after("recall=", text, &goal->value))
        goal->kind = KF_GOAL_RECALL;
    else
        return kf_fail(
            error, KF_BAD_ARGUMENT,
            "threshold must be none, f1, P, precision=P or recall=P, with P between 0 and 1, "
            "not \"%s\"",
            text);
    return KF_OK;
}

static double total_of(const kf_odds_histogram *odds, size_t class) {
    double total = 0;
    for (size_t bin = 0; bin < KF_ODDS_BINS; bin++)
        total += odds->weight[bin][class];
    return total;
}

void kf_odds_scale(kf_odds_histogram *odds, double factor) {
    for (size_t bin = 0; bin < KF_ODDS_BINS; bin++)
        for (size_t class = 0; class < 2; class ++)
            odds->weight[bin][class] *= factor;
}

void kf_odds_age(kf_odds_histogram *odds, const size_t *rows_of) {
    size_t rarer = total_of(odds, 1) < total_of(odds, 0);
    kf_odds_scale(odds, exp(-fmin((double)rows_of[rarer] / KF_RARE_ROWS, 100)));
}

void kf_odds_add(kf_odds_histogram *odds, const double *probabilities, size_t class,
                 double weight) {
    double place = log(probabilities[1] / probabilities[0]) / BIN_WIDTH + KF_ODDS_BINS / 2.0;
    double *sum = &odds->weight[(size_t)fmin(fmax(place, 0), KF_ODDS_BINS - 1)][class];
    *sum = fmin(*sum + weight, LARGEST);
}

/* A threshold that reaches the goal has a merit of 1 or more, which grows with the other measure.
 * Of those that do not, the nearest has the most. */
static double merit(kf_threshold_goal goal, double precision, double recall) {
    if (goal.kind == KF_GOAL_F1)
        return 1 + 2 * precision * recall / (precision + recall);
    if (goal.kind == KF_GOAL_RECALL)
        return recall >= goal.value ? 1 + precision : recall;
    if (recall < LEAST_RECALL)
        return 0;
    return precision >= goal.value ? 1 + recall : precision;
}

bool kf_find_threshold(const kf_odds_histogram *odds, kf_threshold_goal goal, size_t positive,
                       double *threshold) {
    double positives = total_of(odds, positive);
    double found = 0;
    double flagged = 0;
    double best = 0;
    *threshold = 0.5;
    for (size_t taken = 1; taken <= KF_ODDS_BINS; taken++) {
        const double *bin = odds->weight[positive ? KF_ODDS_BINS - taken : taken - 1];
        found += bin[positive];
        flagged += bin[0] + bin[1];
        double own = found > 0 ? merit(goal, found / flagged, found / positives) : 0;
        if (own > best) {
            best = own;
            *threshold = 1 / (1 + exp(((double)taken - KF_ODDS_BINS / 2.0) * BIN_WIDTH));
        }
    }
    return best >= 1;
}

double kf_flagged_share(const kf_odds_histogram *odds, kf_decision decision) {
    double flagged = 0;
    for (size_t bin = 0; bin < KF_ODDS_BINS; bin++) {
        double second = 1 / (1 + exp((KF_ODDS_BINS / 2.0 - (double)bin - 0.5) * BIN_WIDTH));
        if (kf_decide(decision, (double[]){1 - second, second}, 2) == kf_positive_class(decision))
            flagged += odds->weight[bin][0] + odds->weight[bin][1];
    }
    return flagged / (total_of(odds, 0) + total_of(odds, 1));
}

void kf_odds_save(const kf_odds_histogram *odds, kf_writer *out) {
    kf_write(out, odds, sizeof *odds);
}

void kf_odds_load(kf_reader *in, kf_odds_histogram *odds) {
    for (size_t bin = 0; bin < KF_ODDS_BINS; bin++)
        for (size_t class = 0; class < 2; class ++) {
            double weight = kf_read_f64(in);
            odds->weight[bin][class] = kf_expect(in, weight >= 0 && weight <= LARGEST) ? weight : 0;
        }
}
