#include "metrics/auc.h"

#include <math.h>
#include <stdlib.h>

static int by_score(const void *a, const void *b) {
    double left = ((const kf_auc_point *)a)->score;
    double right = ((const kf_auc_point *)b)->score;
    return (left > right) - (left < right);
}

static double weight_of(kf_auc_point point) {
    return point.positive + point.negative;
}

/* Sorts the points, and joins neighbours that tie or that together weigh no more than `most`. */
static void pool(kf_auc *auc, double most) {
    qsort(auc->points, auc->count, sizeof *auc->points, by_score);
    size_t last = 0;
    for (size_t i = 1; i < auc->count; i++) {
        kf_auc_point *pooled = &auc->points[last];
        kf_auc_point next = auc->points[i];
        double weight = weight_of(*pooled) + weight_of(next);
        if (next.score == pooled->score || !(weight > most)) {
            pooled->score += (next.score - pooled->score) * fmin(weight_of(next) / weight, 1);
            pooled->positive += next.positive;
            pooled->negative += next.negative;
        } else {
            auc->points[++last] = next;
        }
    }
    auc->count = auc->count ? last + 1 : 0;
}

void kf_auc_add(kf_auc *auc, double score, bool positive, double weight) {
    if (auc->count == KF_AUC_POINTS) {
        double total = 0;
        for (size_t i = 0; i < auc->count; i++)
            total += weight_of(auc->points[i]);
        /* Any two neighbours then outweigh the limit, so at most half of the points are left. */
        pool(auc, 4 * (total / KF_AUC_POINTS));
    }
    auc->points[auc->count++] = (kf_auc_point){score, positive ? weight : 0, positive ? 0 : weight};
}

/* It has no points if the arena fails. */
static kf_auc sorted_copy(const kf_auc *auc, kf_arena *scratch) {
    kf_auc sorted = {kf_copy(scratch, auc->points, auc->count, sizeof *auc->points), auc->count};
    if (!sorted.points)
        return (kf_auc){0};
    pool(&sorted, 0);
    return sorted;
}

double kf_average_precision(const kf_auc *auc, bool reversed, kf_arena *scratch) {
    kf_auc sorted = sorted_copy(auc, scratch);
    double found = 0;
    double flagged = 0;
    double sum = 0;
    for (size_t i = 0; i < sorted.count; i++) {
        kf_auc_point point = sorted.points[reversed ? i : sorted.count - 1 - i];
        double positive = reversed ? point.negative : point.positive;
        found += positive;
        flagged += weight_of(point);
        sum += positive > 0 ? positive * (found / flagged) : 0;
    }
    return found > 0 ? sum / found : NAN;
}

double kf_auc_area(const kf_auc *auc, kf_arena *scratch) {
    kf_auc sorted = sorted_copy(auc, scratch);
    double positives = 0;
    double negatives = 0;
    double ordered_pairs = 0;
    for (size_t i = 0; i < sorted.count; i++) {
        kf_auc_point point = sorted.points[i];
        ordered_pairs += point.positive * (negatives + point.negative / 2);
        positives += point.positive;
        negatives += point.negative;
    }
    return positives > 0 && negatives > 0 ? ordered_pairs / (positives * negatives) : NAN;
}
