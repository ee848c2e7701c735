#include "guards/signal.h"

#include <math.h>
#include <stdlib.h>

#include "base/number.h"
#include "base/sizes.h"
#include "base/sort.h"

enum { FEWEST_VARIED_ROWS = 10, MOST_RANKED_ROWS = 100000, MOST_PROBE_ROWS = 4000 };

/* Scores, in standard deviations. A refusal needs a past whose signal is beyond doubt, and a batch
 * so large that the same signal would clear the bar with room to spare. */
static const double KNOWN_SIGNAL = 3.3, PAST_SIGNAL = 5, EXPECTED_SIGNAL = 7;

/* The bar for a fresh fit is a third of the expected score, within these limits. Shuffled labels
 * clear them with a chance of 0.6% and 0.02%. */
static const double LOWEST_BAR = 2.5, HIGHEST_BAR = 3.5;

/* Shuffled values vary at least so much as the predictions do, and shuffled classes have so much in
 * common with the predicted shares. Both leave room for drift. */
static const double LEAST_SPREAD = 0.5, LEAST_SHARED = 0.7;

/* Under a skewed target, ranks can correlate so much better than values do. */
static const double RANK_GAIN = 1.5;

/* Sorting n unrelated draws from one distribution cuts their mean distance by about 0.6 sqrt(n). */
static const double PERMUTED_GAIN = 1.5, FEWEST_PERMUTED_ROWS = 30;

static const double LEAST_PROBABILITY = 1e-4;

/* Below this, predictions differ only by rounding. */
static const double LEAST_VARIANCE = 1e-18;

typedef struct {
    double value;
    size_t row;
} ranked;

static int by_value(const void *a, const void *b) {
    double left = ((const ranked *)a)->value;
    double right = ((const ranked *)b)->value;
    return (left > right) - (left < right);
}

/* Writes each row's rank less the mean rank, with ties sharing theirs. Returns the largest tie. */
static size_t centred_ranks(ranked *items, size_t count, double *ranks) {
    qsort(items, count, sizeof *items, by_value);
    size_t largest_tie = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && items[end].value == items[first].value)
            end++;
        for (size_t i = first; i < end; i++)
            ranks[items[i].row] = ((double)(first + end) - (double)count) / 2;
        largest_tie = kf_most(largest_tie, end - first);
    }
    return largest_tie;
}

/* A batch in which nearly all labels are the same says little, however many rows it has. */
static kf_association association_of(double score, size_t rows, size_t commonest) {
    double varied = fmin((double)rows, 2 * (double)(rows - commonest));
    if (varied < FEWEST_VARIED_ROWS)
        return (kf_association){0};
    double correlation = fmax(-1, fmin(score / sqrt((double)rows - 1), 1));
    return (kf_association){score, {correlation, varied}};
}

/* Spearman's correlation, over evenly spaced rows if there are too many to sort quickly. */
static kf_association associate_values(const kf_answers *answers, kf_arena *scratch) {
    size_t spacing = answers->rows.count / MOST_RANKED_ROWS + 1;
    size_t count = answers->rows.count / spacing;
    ranked *items = KF_NEW(scratch, ranked, count);
    double *predicted = KF_NEW(scratch, double, count);
    double *actual = KF_NEW(scratch, double, count);
    if (!items || !predicted || !actual)
        return (kf_association){0};
    for (size_t i = 0; i < count; i++)
        items[i] = (ranked){answers->predictions[i * spacing], i};
    centred_ranks(items, count, predicted);
    for (size_t i = 0; i < count; i++)
        items[i] = (ranked){kf_target(&answers->rows, i * spacing), i};
    size_t commonest = centred_ranks(items, count, actual);

    double product = 0;
    double squares[2] = {0};
    for (size_t i = 0; i < count; i++) {
        product += predicted[i] * actual[i];
        squares[0] += predicted[i] * predicted[i];
        squares[1] += actual[i] * actual[i];
    }
    double scale = sqrt(squares[0] * squares[1] / ((double)count - 1));
    return association_of(scale > 0 ? product / scale : 0, count, commonest);
}

static double probability_of(const kf_answers *answers, size_t row, size_t class) {
    return class < answers->outputs ? answers->predictions[row * answers->outputs + class] : 0;
}

static size_t classes_in(const kf_rows *rows) {
    double highest = 0;
    for (size_t i = 0; i < rows->count; i++)
        highest = fmax(highest, kf_target(rows, i));
    return (size_t)highest + 1;
}

/* Let d[i][c] be row i's probability of class c, less the mean over rows, less the mean of that
 * over the labels. Under shuffling, the sum of d[i][label of i] has mean 0 and variance
 * sum(rows of c * d[i][c]^2) / (rows - 1), by Hoeffding's combinatorial central limit theorem. */
static kf_association associate_classes(const kf_answers *answers, kf_arena *scratch) {
    size_t count = answers->rows.count;
    size_t classes = classes_in(&answers->rows);
    double *rows_of = KF_NEW(scratch, double, classes);
    double *mean = KF_NEW(scratch, double, classes);
    if (!rows_of || !mean)
        return (kf_association){0};
    double commonest = 0;
    for (size_t i = 0; i < count; i++) {
        commonest = fmax(commonest, ++rows_of[(size_t)kf_target(&answers->rows, i)]);
        for (size_t c = 0; c < classes; c++)
            mean[c] += probability_of(answers, i, c) / (double)count;
    }
    double sum = 0;
    double variance = 0;
    for (size_t i = 0; i < count; i++) {
        double centre = 0;
        for (size_t c = 0; c < classes; c++)
            centre += rows_of[c] * (probability_of(answers, i, c) - mean[c]) / (double)count;
        for (size_t c = 0; c < classes; c++) {
            double d = probability_of(answers, i, c) - mean[c] - centre;
            variance += rows_of[c] * d * d / ((double)count - 1);
            sum += (double)c == kf_target(&answers->rows, i) ? d : 0;
        }
    }
    double score = variance > LEAST_VARIANCE ? sum / sqrt(variance) : 0;
    return association_of(score, count, (size_t)commonest);
}

kf_status kf_associate(const kf_answers *answers, bool classifies, kf_error *error,
                       kf_association *association) {
    kf_arena scratch = {0};
    *association =
        classifies ? associate_classes(answers, &scratch) : associate_values(answers, &scratch);
    kf_status status = kf_arena_check(&scratch, error);
    kf_arena_free(&scratch);
    return status;
}

/* One network, the same for every model, so that slow or weak settings of the user's do
 * not decide. A few dozen steps show a signal best: more of them fit noise, and stopping by
 * validation would often leave a constant. */
static const char PROBE_SETTINGS[] = "effort=fast\nchains=1\nmax_networks=1\nvalidation_share=0\n"
                                     "patience=0\nmemory_bytes=0\n";

static int64_t probe_epochs(size_t rows) {
    return (int64_t)kf_least(40, kf_most(4, 5000 / rows));
}

static kf_status fit_and_answer(kf_fit_input input, const kf_split *split, kf_arena *scratch,
                                kf_job *job, kf_answers *answers) {
    const char **names = KF_NEW(scratch, const char *, input.shape->classes);
    if (!names || scratch->failed)
        return kf_fail_no_memory(job->error);
    input.rows = &split->learned;
    input.class_names = names;
    kf_predictor probe = {kf_learner_of(input.settings), .shape = input.shape};
    kf_outcome outcome = {0};
    kf_status status = probe.learner->train(&input, scratch, job, &probe.state, &outcome);
    kf_arena_free(&outcome.arena);
    return status == KF_OK ? kf_answer(probe, &split->held, scratch, job, answers) : status;
}

kf_status kf_probe(const kf_shape *shape, const kf_rows *rows, uint64_t seed, kf_job *job,
                   kf_association *association) {
    kf_settings *settings;
    KF_TRY(kf_settings_new(&settings, job->error));
    settings->task = shape->classes ? KF_TASK_CLASSIFICATION : KF_TASK_REGRESSION;
    kf_arena scratch = {0};
    kf_split split = kf_split_rows(rows, MOST_PROBE_ROWS, 0.5, seed, &scratch);
    split.learned.weight = NULL;
    kf_number_text epochs = kf_format((double)probe_epochs(kf_most(split.learned.count, 1)));
    kf_answers answers;
    kf_status status = kf_settings_parse(settings, PROBE_SETTINGS, job->error);
    if (status == KF_OK)
        status = kf_settings_set(settings, "epochs", epochs.text, job->error);
    if (status == KF_OK)
        status = fit_and_answer((kf_fit_input){settings, shape, .seed = seed}, &split, &scratch,
                                job, &answers);
    if (status == KF_OK)
        status = kf_associate(&answers, shape->classes > 0, job->error, association);
    kf_arena_free(&scratch);
    kf_settings_free(settings);
    return status;
}

double kf_misfit(const kf_answers *answers, bool classifies) {
    double mean = 0;
    for (size_t i = 0; i < answers->rows.count; i++) {
        double target = kf_target(&answers->rows, i);
        double own = classifies
                         ? -log(fmax(probability_of(answers, i, (size_t)target), LEAST_PROBABILITY))
                         : fabs(target - answers->predictions[i]);
        mean += own / (double)answers->rows.count;
    }
    return mean;
}

static kf_summary summarise_output(const kf_answers *answers, size_t output) {
    kf_summary summary = {0};
    for (size_t i = 0; i < answers->rows.count; i++) {
        double value = answers->predictions[i * answers->outputs + output];
        kf_summary_add(&summary, &(kf_summary){.present = 1, .mean = value});
    }
    return summary;
}

double kf_expected_correlation(kf_label_signal past, const kf_answers *answers, double variance) {
    double explained = 0;
    for (size_t k = 0; k < answers->outputs; k++)
        explained += summarise_output(answers, k).variance;
    return fmin(past.correlation, RANK_GAIN * sqrt(explained / variance));
}

/* Shuffling moves labels between rows, so the batch still has the labels that were predicted. */
static bool is_spread_as_expected(const kf_answers *answers, const kf_summary *target) {
    if (target->categories == 0) {
        kf_summary predicted = summarise_output(answers, 0);
        return pow(predicted.mean - target->mean, 2) < target->variance &&
               target->variance > LEAST_SPREAD * predicted.variance;
    }
    double shared = 0;
    for (size_t c = 0; c < answers->outputs; c++)
        shared += fmin(summarise_output(answers, c).mean, kf_class_share(target, c));
    return shared >= LEAST_SHARED;
}

kf_status kf_lacks_signal(kf_label_signal past, const kf_answers *answers, kf_association known,
                          const kf_summary *target, const kf_shape *shape, uint64_t seed,
                          kf_job *job, bool *lacks) {
    *lacks = false;
    if (fabs(known.score) >= KNOWN_SIGNAL || past.correlation * sqrt(past.rows) < PAST_SIGNAL)
        return KF_OK;
    double correlation = kf_expected_correlation(past, answers, kf_variance_of(target));
    if (correlation * sqrt(known.signal.rows / 2) < EXPECTED_SIGNAL ||
        !is_spread_as_expected(answers, target))
        return KF_OK;
    kf_association fresh;
    KF_TRY(kf_probe(shape, &answers->rows, seed, job, &fresh));
    double expected = correlation * sqrt(fresh.signal.rows);
    double bar = fmin(fmax(expected / 3, LOWEST_BAR), HIGHEST_BAR);
    *lacks = expected >= EXPECTED_SIGNAL && fresh.score < bar;
    return KF_OK;
}

bool kf_are_permuted(const kf_answers *answers, kf_association known, kf_arena *scratch) {
    if (fabs(known.score) >= KNOWN_SIGNAL || known.signal.rows < FEWEST_PERMUTED_ROWS)
        return false;
    size_t count = answers->rows.count;
    double *predicted = kf_copy(scratch, answers->predictions, count, sizeof *predicted);
    double *actual = KF_NEW(scratch, double, count), sorted_misfit = 0;
    if (!predicted || !actual)
        return false;
    for (size_t i = 0; i < count; i++)
        actual[i] = kf_target(&answers->rows, i);
    kf_sort(predicted, count);
    kf_sort(actual, count);
    for (size_t i = 0; i < count; i++)
        sorted_misfit += fabs(actual[i] - predicted[i]) / (double)count;
    return kf_misfit(answers, false) > PERMUTED_GAIN * sqrt((double)count) * sorted_misfit;
}
