#include "learners/boost/update/stale_scores.h"

#include "base/random.h"
#include "metrics/threshold.h"

/* A batch lacks a class if it has less than one row for each so many that the past would have. */
static const double LACKING_RATIO = 10;

static bool has_class_scores(const kf_shape *shape) {
    bool found = false;
    for (size_t j = 0; j < shape->features; j++)
        found |= shape->feature[j].scorer > 0;
    return found;
}

static const bool *find_lacking(const kf_fit_input *input, const kf_clusters *past,
                                kf_arena *scratch) {
    double *expected = KF_NEW(scratch, double, input->shape->classes);
    double *found = KF_NEW(scratch, double, input->shape->classes);
    bool *lacks = KF_NEW(scratch, bool, input->shape->classes);
    if (scratch->failed)
        return NULL;
    double total = kf_clusters_weight(past);
    for (size_t i = 0; i < past->count; i++)
        expected[past->head[i].class] += past->head[i].weight / total * (double)input->rows->count;
    for (size_t i = 0; i < input->rows->count; i++)
        found[(size_t)kf_target(input->rows, i)]++;
    for (size_t k = 0; k < input->shape->classes; k++)
        lacks[k] = expected[k] > LACKING_RATIO * (found[k] + 1);
    return lacks;
}

static void exchange(const kf_fit_input *input, size_t row, size_t class, double *cells) {
    const kf_shape *shape = input->shape;
    size_t other = (size_t)kf_target(input->rows, row);
    for (size_t j = 0; j < shape->features; j++)
        if (shape->feature[j].scorer)
            cells[j] = kf_cell(input->rows, row, j);
    for (size_t j = 0; j < shape->features; j++)
        for (size_t l = 0;
             shape->feature[j].scorer && shape->feature[j].class == class && l < shape->features;
             l++)
            if (shape->feature[l].scorer == shape->feature[j].scorer &&
                shape->feature[l].class == other) {
                cells[j] = kf_cell(input->rows, row, l);
                cells[l] = kf_cell(input->rows, row, j);
            }
}

void kf_refresh_scores(const kf_fit_input *input, const kf_memory *past, kf_rehearsal *rehearsal,
                       kf_arena *scratch) {
    const kf_shape *shape = input->shape;
    const bool *lacks =
        has_class_scores(shape) ? find_lacking(input, &past->clusters, scratch) : NULL;
    kf_random random = {input->seed};
    for (size_t i = 0; lacks && i < rehearsal->count; i++) {
        double *label = rehearsal->value + i * shape->classes;
        size_t class = rehearsal->cluster[i] == KF_NO_CLUSTER
                           ? kf_likeliest(label, shape->classes)
                           : past->clusters.head[rehearsal->cluster[i]].class;
        if (!lacks[class])
            continue;
        exchange(input, kf_random_below(&random, input->rows->count), class,
                 rehearsal->cells + i * shape->features);
        for (size_t k = 0; k < shape->classes; k++)
            label[k] = k == class;
        rehearsal->probabilities = NULL;
    }
}
