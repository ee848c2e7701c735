#include "guards/contradiction.h"

#include <math.h>

#include "base/number.h"

enum { FEWEST_PAST_ROWS = 50, FEWEST_ROWS = 20, MOST_CLASSES = 256 };

/* ---- Other units ---------------------------------------------------------------------------- */

static const double UNIT_FACTOR = 25;

/* The mean size of n rows all but vanishes with a chance under exp(-n mean^2 / (2 mean square)),
 * by Maurer's bound. This is twice the logarithm of 10,000. */
static const double VANISHING_EVIDENCE = 18.4;

/* Nor is it chance if the targets follow the predictions in all but their scale. */
static const double CLEAR_ASSOCIATION = 5;

typedef struct {
    double mean, root_mean_square;
} sizes;

/* The root mean square. */
static double size_of(const kf_summary *summary) {
    return hypot(summary->mean, sqrt(summary->variance));
}

static void add_size(sizes *sum, double value, size_t rows) {
    sum->mean += fabs(value) / (double)rows;
    sum->root_mean_square = hypot(sum->root_mean_square, value / sqrt((double)rows));
}

/* A level that the model expects of these rows, or that the past has had, is no other unit. */
static bool has_other_units(const kf_batch_evidence *batch, kf_error *finding) {
    const kf_rows *rows = &batch->answers->rows;
    const kf_summary *target = &batch->past->target;
    double past = size_of(target);
    sizes actual = {0};
    sizes predicted = {0};
    size_t beyond = 0;
    for (size_t i = 0; i < rows->count; i++) {
        add_size(&actual, kf_target(rows, i), rows->count);
        add_size(&predicted, batch->answers->predictions[i], rows->count);
        beyond += fabs(kf_target(rows, i)) > fmax(fabs(target->low), fabs(target->high));
    }
    double usual = fmin(predicted.mean, past);
    bool larger = actual.root_mean_square > UNIT_FACTOR * fmax(past, predicted.root_mean_square) &&
                  beyond >= 3;
    bool smaller = actual.root_mean_square * UNIT_FACTOR < fmin(predicted.root_mean_square, past) &&
                   ((double)rows->count * pow(usual / past, 2) >= VANISHING_EVIDENCE ||
                    batch->association.score >= CLEAR_ASSOCIATION);
    if (target->variance == 0 || (!larger && !smaller))
        return false;
    kf_error_start(finding, KF_REFUSED,
                   "the mean size of \"%s\" is %s, where the model expects %s; it may be in other "
                   "units, or not filled in",
                   kf_schema_target(batch->schema), kf_format_rounded(actual.mean, 4).text,
                   kf_format_rounded(predicted.mean, 4).text);
    return true;
}

/* ---- Other labels --------------------------------------------------------------------------- */

/* With its labels translated, a batch must be predicted about as well as by its own shares, and far
 * better than as it stands: by a factor, and by so much log loss in all. */
static const double ENTROPY_FACTOR = 1.3, ENTROPY_MARGIN = 0.1, LEAST_GAIN = 1.25, CERTAIN_GAIN = 5,
                    LEAST_EVIDENCE = 20;
static const double LEAST_PROBABILITY = 1e-4, LEAST_SHARED = 0.7;

typedef struct {
    const kf_answers *answers;
    size_t labels;
    double *rows_of;   /* each label */
    double *confusion; /* [labels][outputs]: the summed probabilities */
    double *meaning;   /* the model's class for each label, or -1 */
} translation;

static void tally(translation *work) {
    const kf_answers *answers = work->answers;
    for (size_t i = 0; i < answers->rows.count; i++) {
        size_t label = (size_t)kf_target(&answers->rows, i);
        work->rows_of[label]++;
        for (size_t k = 0; k < answers->outputs; k++)
            work->confusion[label * answers->outputs + k] +=
                answers->predictions[i * answers->outputs + k];
    }
}

/* Pairs labels with classes one to one, the most confused first. */
static void translate(translation *work) {
    size_t outputs = work->answers->outputs;
    for (size_t label = 0; label < work->labels; label++)
        work->meaning[label] = -1;
    for (size_t pair = 0; pair < outputs; pair++) {
        size_t best = kf_likeliest(work->confusion, work->labels * outputs);
        if (!(work->confusion[best] > 0))
            return;
        size_t label = best / outputs;
        work->meaning[label] = (double)(best % outputs);
        for (size_t k = 0; k < outputs; k++)
            work->confusion[label * outputs + k] = 0;
        for (size_t other = 0; other < work->labels; other++)
            work->confusion[other * outputs + best % outputs] = 0;
    }
}

static double mean_log_loss(const kf_answers *answers) {
    double sum = 0;
    for (size_t i = 0; i < answers->rows.count; i++) {
        double class = kf_target(&answers->rows, i);
        bool known = class >= 0 && class < (double)answers->outputs;
        sum -= log(fmax(known ? answers->predictions[i * answers->outputs + (size_t) class] : 0,
                        LEAST_PROBABILITY));
    }
    return sum / (double)answers->rows.count;
}

static double entropy(const translation *work) {
    double sum = 0;
    for (size_t label = 0; label < work->labels; label++) {
        double share = work->rows_of[label] / (double)work->answers->rows.count;
        sum -= share > 0 ? share * log(share) : 0;
    }
    return sum;
}

/* The commonest label that means another class, if most rows have such a label. Drift may confuse
 * two classes of many. */
static bool find_example(const translation *work, size_t *example) {
    size_t present = 0;
    double most = 0;
    double moved = 0;
    for (size_t label = 0; label < work->labels; label++) {
        if (work->rows_of[label] > 0 && work->meaning[label] < 0)
            return false;
        present += work->rows_of[label] > 0;
        moved += work->meaning[label] != (double)label ? work->rows_of[label] : 0;
        if (work->meaning[label] != (double)label && work->rows_of[label] > most) {
            most = work->rows_of[label];
            *example = label;
        }
    }
    return present >= 2 && 2 * moved > (double)work->answers->rows.count;
}

/* New classes can resemble old ones too. Renamed ones take the place of all the old, in about their
 * shares. */
static bool may_be_renamed(const translation *work, const kf_summary *past) {
    size_t known = work->answers->outputs;
    double rows = (double)work->answers->rows.count;
    double new_rows = 0;
    double shared = 0;
    for (size_t label = known; label < work->labels; label++) {
        new_rows += work->rows_of[label];
        if (work->rows_of[label] > 0)
            shared += fmin(work->rows_of[label] / rows,
                           kf_class_share(past, (size_t)work->meaning[label]));
    }
    return new_rows == 0 || (new_rows == rows && shared >= LEAST_SHARED);
}

/* A day on which a rare class is the common one can look inverted too. But then the rows that were
 * likelier to have it still are. */
static bool ranks_as_usual(const kf_answers *translated, kf_label_signal past) {
    kf_association found = {0};
    return kf_associate(translated, true, NULL, &found) == KF_OK &&
           found.score > past.correlation * sqrt(found.signal.rows) / 2 - 1.5;
}

static bool has_other_labels(const kf_batch_evidence *batch, kf_arena *scratch, kf_error *finding) {
    const kf_answers *answers = batch->answers;
    const kf_rows *rows = &answers->rows;
    size_t labels = kf_schema_shape(batch->schema)->classes;
    if (rows->count < FEWEST_ROWS || labels > MOST_CLASSES)
        return false;
    translation work = {answers, labels, KF_NEW(scratch, double, labels),
                        KF_NEW(scratch, double, (labels * answers->outputs)),
                        KF_NEW(scratch, double, labels)};
    double *meant = KF_NEW(scratch, double, kf_rows_entries(rows));
    if (scratch->failed)
        return false;
    tally(&work);
    translate(&work);
    size_t example = 0;
    if (!find_example(&work, &example) || !may_be_renamed(&work, &batch->past->target))
        return false;
    for (size_t i = 0; i < rows->count; i++)
        meant[kf_row_entry(rows, i)] = work.meaning[(size_t)kf_target(rows, i)];
    kf_answers translated = *answers;
    translated.rows.target = meant;
    double as_given = mean_log_loss(answers);
    double loss = mean_log_loss(&translated);
    if (loss > ENTROPY_FACTOR * entropy(&work) + ENTROPY_MARGIN || as_given < LEAST_GAIN * loss ||
        (as_given - loss) * (double)rows->count < LEAST_EVIDENCE ||
        (as_given < CERTAIN_GAIN * loss && !ranks_as_usual(&translated, batch->past->signal)))
        return false;
    kf_error_start(finding, KF_REFUSED,
                   "the labels of \"%s\" look %s: the rows of \"%s\" are like those that were "
                   "\"%s\", and read so, the log loss falls from %s to %s",
                   kf_schema_target(batch->schema),
                   example < answers->outputs ? "swapped" : "renamed",
                   kf_schema_class(batch->schema, example),
                   kf_schema_class(batch->schema, (size_t)work.meaning[example]),
                   kf_format_rounded(as_given, 3).text, kf_format_rounded(loss, 3).text);
    return true;
}

/* ---- Columns -------------------------------------------------------------------------------- */

static const double COLUMN_FACTOR = 10, SHARE_BEYOND = 0.25, SWAP_DEVIATIONS = 3;

static bool is_watched(const kf_batch_evidence *batch, size_t feature) {
    size_t column = kf_schema_column_of(batch->schema, feature);
    const kf_summary *past = &batch->past->feature[feature];
    return kf_schema_column_kind(batch->schema, column) == KF_COLUMN_NUMBER &&
           past->present >= FEWEST_PAST_ROWS && past->variance > 0 &&
           batch->now->feature[feature].present >= FEWEST_ROWS;
}

static const char *name_of(const kf_batch_evidence *batch, size_t feature) {
    return kf_schema_feature_name(batch->schema, feature);
}

/* A column that is mostly 0 has no scale that a batch could be held to. */
static bool is_rescaled(const kf_batch_evidence *batch, size_t feature) {
    const kf_summary *past = &batch->past->feature[feature];
    const kf_summary *now = &batch->now->feature[feature];
    double ratio = size_of(now) / size_of(past);
    if ((ratio < COLUMN_FACTOR && ratio > 1 / COLUMN_FACTOR) || now->variance == 0 ||
        (past->low == 0 && past->mean < size_of(past) / 3))
        return false;
    const kf_rows *rows = &batch->answers->rows;
    double beyond = 0;
    for (size_t i = 0; i < rows->count; i++)
        beyond += kf_cell(rows, i, feature) < past->low || kf_cell(rows, i, feature) > past->high;
    return beyond >= SHARE_BEYOND * now->present;
}

static bool has_rescaled_column(const kf_batch_evidence *batch, kf_error *finding) {
    for (size_t j = 0; j < batch->past->features; j++) {
        if (!is_watched(batch, j) || !is_rescaled(batch, j))
            continue;
        const kf_summary *past = &batch->past->feature[j];
        const kf_summary *now = &batch->now->feature[j];
        kf_error_start(finding, KF_REFUSED,
                       "the column \"%s\" runs from %s to %s, where it ran from %s to %s; it may "
                       "be in other units",
                       name_of(batch, j), kf_format_rounded(now->low, 4).text,
                       kf_format_rounded(now->high, 4).text, kf_format_rounded(past->low, 4).text,
                       kf_format_rounded(past->high, 4).text);
        return true;
    }
    return false;
}

/* Whether a column has left its own past far behind, and lies within another's. */
static bool has_moved_to(const kf_batch_evidence *batch, size_t feature, size_t other) {
    double mean = batch->now->feature[feature].mean;
    const kf_summary *own = &batch->past->feature[feature];
    const kf_summary *theirs = &batch->past->feature[other];
    return fabs(mean - own->mean) > SWAP_DEVIATIONS * sqrt(own->variance) &&
           fabs(mean - theirs->mean) < 2 * sqrt(theirs->variance) &&
           fabs(mean - theirs->mean) * 4 < fabs(mean - own->mean);
}

static bool has_swapped_columns(const kf_batch_evidence *batch, kf_error *finding) {
    for (size_t a = 0; a < batch->past->features; a++) {
        const kf_summary *past = &batch->past->feature[a];
        double mean = batch->now->feature[a].mean;
        if (!is_watched(batch, a) || (mean >= past->low && mean <= past->high))
            continue;
        for (size_t b = 0; b < batch->past->features; b++) {
            if (!is_watched(batch, b) || !has_moved_to(batch, a, b) || !has_moved_to(batch, b, a))
                continue;
            kf_error_start(finding, KF_REFUSED,
                           "the columns \"%s\" and \"%s\" look swapped: their means are %s and %s, "
                           "and were %s and %s",
                           name_of(batch, a), name_of(batch, b), kf_format_rounded(mean, 4).text,
                           kf_format_rounded(batch->now->feature[b].mean, 4).text,
                           kf_format_rounded(past->mean, 4).text,
                           kf_format_rounded(batch->past->feature[b].mean, 4).text);
            return true;
        }
    }
    return false;
}

const char *kf_find_contradiction(const kf_batch_evidence *batch, kf_arena *scratch,
                                  kf_error *finding) {
    bool classifies = kf_schema_shape(batch->schema)->classes > 0;
    if (batch->past->target.present < FEWEST_PAST_ROWS)
        return NULL;
    if (has_swapped_columns(batch, finding))
        return "swapped_columns";
    if (has_rescaled_column(batch, finding) || (!classifies && has_other_units(batch, finding)))
        return "other_units";
    return classifies && has_other_labels(batch, scratch, finding) ? "relabelled" : NULL;
}
