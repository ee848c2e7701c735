/* Which of two classes is predicted, and the threshold that reaches a wanted precision or recall.
 */
#ifndef KF_METRICS_THRESHOLD_H
#define KF_METRICS_THRESHOLD_H

#include "base/bytes.h"

/* Starts as {0}: the likeliest class is predicted, and the second is the positive one. */
typedef struct {
    double threshold; /* on the probability of the positive class, or 0 */
    bool first_is_positive;
} kf_decision;

static inline size_t kf_positive_class(kf_decision decision) {
    return decision.first_is_positive ? 0 : 1;
}

/* The index of the highest probability, or the first of several. */
size_t kf_likeliest(const double *probabilities, size_t classes);

size_t kf_decide(kf_decision decision, const double *probabilities, size_t classes);

typedef struct {
    enum { KF_NO_GOAL, KF_GIVEN_THRESHOLD, KF_GOAL_F1, KF_GOAL_PRECISION, KF_GOAL_RECALL } kind;
    double value;
} kf_threshold_goal;

/* Reads the setting `threshold`, which may be NULL. */
kf_status kf_parse_threshold(const char *text, kf_error *error, kf_threshold_goal *goal);

enum { KF_ODDS_BINS = 256, KF_RARE_ROWS = 500 };

/* The weight of the first two classes among rows that were predicted before they were learned, by
 * the log odds between them. It starts as {0}. */
typedef struct {
    double weight[KF_ODDS_BINS][2];
} kf_odds_histogram;

void kf_odds_scale(kf_odds_histogram *odds, double factor);

/* Makes room for so many rows of each class. It remembers about KF_RARE_ROWS of the rarer one. */
void kf_odds_age(kf_odds_histogram *odds, const size_t *rows_of);

/* `class` is 0 or 1. */
void kf_odds_add(kf_odds_histogram *odds, const double *probabilities, size_t class, double weight);

/* Returns false if the rows so far allow no threshold that reaches the goal, and then gives the
 * nearest. */
bool kf_find_threshold(const kf_odds_histogram *odds, kf_threshold_goal goal, size_t positive,
                       double *threshold);

/* The share of its weight that is predicted to be positive. NaN if it has none. */
double kf_flagged_share(const kf_odds_histogram *odds, kf_decision decision);

void kf_odds_save(const kf_odds_histogram *odds, kf_writer *out);
void kf_odds_load(kf_reader *in, kf_odds_histogram *odds);

#endif
