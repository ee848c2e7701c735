#include "metrics/diagnostics.h"

#include <math.h>

#include "base/random.h"
#include "base/sizes.h"

enum { MOST_CONFUSED_CLASSES = 256, BINS = 10, SAMPLE_ROWS = 1000 };

typedef struct {
    double rows, weight, predicted, observed;
} calibration_bin;

struct kf_diagnostics {
    size_t classes, rows, unseen_rows;
    kf_decision decision;
    double *confusion; /* [actual][predicted], or NULL */
    calibration_bin bins[BINS];
    kf_random random;
    double predicted[SAMPLE_ROWS], actual[SAMPLE_ROWS];
};

kf_diagnostics *kf_diagnostics_new(size_t classes, kf_decision decision, kf_arena *arena) {
    kf_diagnostics *diagnostics = KF_NEW(arena, kf_diagnostics, 1);
    if (!diagnostics)
        return NULL;
    diagnostics->classes = classes;
    diagnostics->decision = decision;
    if (classes <= MOST_CONFUSED_CLASSES)
        diagnostics->confusion = KF_NEW(arena, double, (classes * classes));
    return diagnostics;
}

/* Reservoir sampling: every row so far is equally likely to be kept. */
static void add_value(kf_diagnostics *diagnostics, double prediction, double target) {
    size_t seen = diagnostics->rows++;
    size_t slot = seen < SAMPLE_ROWS ? seen : kf_random_below(&diagnostics->random, seen + 1);
    if (slot < SAMPLE_ROWS) {
        diagnostics->predicted[slot] = prediction;
        diagnostics->actual[slot] = target;
    }
}

static void add_class(kf_diagnostics *diagnostics, const double *probabilities, double target,
                      double weight) {
    size_t classes = diagnostics->classes;
    size_t predicted = kf_decide(diagnostics->decision, probabilities, classes);
    if (target < 0)
        diagnostics->unseen_rows++;
    else if (diagnostics->confusion)
        diagnostics->confusion[(size_t)target * classes + predicted]++;

    size_t watched = classes == 2 ? kf_positive_class(diagnostics->decision) : predicted;
    double probability = probabilities[watched];
    calibration_bin *bin = &diagnostics->bins[(size_t)fmin(fmax(probability * BINS, 0), BINS - 1)];
    bin->rows++;
    bin->weight += weight;
    bin->predicted += weight * probability;
    bin->observed += target == (double)watched ? weight : 0;
}

void kf_diagnostics_add(kf_diagnostics *diagnostics, const double *prediction, double target,
                        double weight) {
    if (diagnostics->classes)
        add_class(diagnostics, prediction, target, weight);
    else
        add_value(diagnostics, *prediction, target);
}

static void write_sample(const kf_diagnostics *diagnostics, kf_json *json) {
    size_t count = kf_least(diagnostics->rows, SAMPLE_ROWS);
    kf_json_object(json, "sample");
    kf_json_numbers(json, "predicted", diagnostics->predicted, count);
    kf_json_numbers(json, "actual", diagnostics->actual, count);
    kf_json_end_object(json);
}

static void write_confusion(const kf_diagnostics *diagnostics, kf_json *json) {
    size_t classes = diagnostics->classes;
    kf_json_number(json, "unseen_class_rows", (double)diagnostics->unseen_rows);
    if (!diagnostics->confusion) {
        kf_json_raw(json, "confusion", "null");
        return;
    }
    kf_json_array(json, "confusion");
    for (size_t actual = 0; actual < classes; actual++)
        kf_json_numbers(json, NULL, diagnostics->confusion + actual * classes, classes);
    kf_json_end_array(json);
}

static void write_calibration(const kf_diagnostics *diagnostics, kf_json *json) {
    kf_json_array(json, "calibration");
    for (const calibration_bin *bin = diagnostics->bins; bin < diagnostics->bins + BINS; bin++) {
        if (bin->rows == 0)
            continue;
        kf_json_object(json, NULL);
        kf_json_number(json, "predicted", bin->predicted / bin->weight);
        kf_json_number(json, "observed", bin->observed / bin->weight);
        kf_json_number(json, "rows", bin->rows);
        kf_json_end_object(json);
    }
    kf_json_end_array(json);
}

void kf_diagnostics_write(const kf_diagnostics *diagnostics, kf_json *json) {
    if (diagnostics->classes) {
        write_confusion(diagnostics, json);
        write_calibration(diagnostics, json);
    } else {
        write_sample(diagnostics, json);
    }
}
