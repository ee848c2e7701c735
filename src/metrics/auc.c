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

/* From the most positive score on, with the classes changed over if `reversed`. */
static kf_auc_point ranked_point(const kf_auc *sorted, size_t rank, bool reversed) {
    kf_auc_point point = sorted->points[reversed ? rank : sorted->count - 1 - rank];
    return reversed ? (kf_auc_point){point.score, point.negative, point.positive} : point;
}

static void add_point(kf_auc_point *sum, kf_auc_point point) {
    sum->positive += point.positive;
    sum->negative += point.negative;
}

void kf_auc_write_curve(const kf_auc *auc, bool reversed, kf_json *json) {
    const double spacing = 0.02;
    kf_arena scratch = {0};
    kf_auc sorted = sorted_copy(auc, &scratch);
    kf_auc_point all = {0};
    kf_auc_point flagged = {0};
    double last = -1;
    for (size_t i = 0; i < sorted.count; i++)
        add_point(&all, ranked_point(&sorted, i, reversed));
    for (size_t i = 0; all.positive > 0 && all.negative > 0 && i < sorted.count; i++) {
        add_point(&flagged, ranked_point(&sorted, i, reversed));
        double recall = flagged.positive / all.positive;
        double false_alarms = flagged.negative / all.negative;
        if (recall + false_alarms < last + spacing && i + 1 < sorted.count)
            continue;
        last = recall + false_alarms;
        kf_json_object(json, NULL);
        kf_json_number(json, "recall", recall);
        kf_json_number(json, "false_positive_rate", false_alarms);
        kf_json_number(json, "precision", flagged.positive / weight_of(flagged));
        kf_json_end_object(json);
    }
    json->out.failed = json->out.failed || scratch.failed;
    kf_arena_free(&scratch);
}

double kf_average_precision(const kf_auc *auc, bool reversed, kf_arena *scratch) {
    kf_auc sorted = sorted_copy(auc, scratch);
    kf_auc_point flagged = {0};
    double sum = 0;
    for (size_t i = 0; i < sorted.count; i++) {
        kf_auc_point point = ranked_point(&sorted, i, reversed);
        add_point(&flagged, point);
        sum += point.positive > 0 ? point.positive * (flagged.positive / weight_of(flagged)) : 0;
    }
    return flagged.positive > 0 ? sum / flagged.positive : NAN;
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
