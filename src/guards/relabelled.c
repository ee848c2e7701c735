/* Labels that were swapped or renamed. */
#include <math.h>

#include "base/number.h"
#include "guards/contradiction.h"

enum { FEWEST_ROWS = 20, MOST_CLASSES = 256 };

/* With its labels translated, a batch must be predicted about as well as by its own shares, and far
 * better than as it stands: by a factor, and by so much log loss in all. */
static const double ENTROPY_FACTOR = 1.3, ENTROPY_MARGIN = 0.1, LEAST_GAIN = 1.25, CERTAIN_GAIN = 5,
                    LEAST_EVIDENCE = 20;
static const double LEAST_SHARED = 0.7;

/* Of a mean or a deviation, in deviations. */
static const double LEAST_MOVE = 0.25;

/* A correlation of predictions with labels. Drift can confuse most of such classes too, but only a
 * swap can be undone so well that the loss is this share of the entropy. */
static const double CLEAR_CLASSES = 0.8, CLEAR_ENTROPY_FACTOR = 0.5;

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
 * likelier to have it still are. And any new classes can be paired with old ones, but the model
 * tells them apart no better for that. */
static bool ranks_as_usual(const kf_answers *translated, kf_label_signal past) {
    kf_association found = {0};
    return kf_associate(translated, true, NULL, &found) == KF_OK &&
           found.score > past.correlation * sqrt(found.signal.rows) / 2 - 1.5;
}

static bool has_moved(const kf_summary *past, const kf_summary *now) {
    double deviation = sqrt((past->variance + now->variance) / 2);
    double move = hypot(now->mean - past->mean, sqrt(now->variance) - sqrt(past->variance));
    return move > (LEAST_MOVE + 2 / sqrt(now->present)) * deviation;
}

/* Renaming labels leaves the columns as they were, but new classes bring values of their own. That
 * tells only where the columns all but fix the class: elsewhere they drift for other reasons. */
static bool have_columns_moved(const kf_batch_evidence *batch) {
    size_t numbers = 0;
    size_t moved = 0;
    for (size_t j = 0; j < batch->past->features; j++) {
        const kf_summary *past = &batch->past->feature[j];
        const kf_summary *now = &batch->now->feature[j];
        size_t column = kf_schema_column_of(batch->schema, j);
        if (kf_schema_column_kind(batch->schema, column) != KF_COLUMN_NUMBER || now->present == 0 ||
            past->variance + now->variance == 0)
            continue;
        numbers++;
        moved += has_moved(past, now);
    }
    return batch->past->signal.correlation > CLEAR_CLASSES && moved > 0 && 2 * moved >= numbers;
}

bool kf_is_relabelled(const kf_batch_evidence *batch, kf_arena *scratch, kf_error *finding) {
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
    double as_given = kf_misfit(answers, true);
    double loss = kf_misfit(&translated, true);
    bool is_renamed = labels > answers->outputs;
    bool is_certain = !is_renamed && as_given >= CERTAIN_GAIN * loss;
    bool is_clear = batch->past->signal.correlation > CLEAR_CLASSES;
    double factor = is_clear ? CLEAR_ENTROPY_FACTOR : ENTROPY_FACTOR;
    if (loss > factor * entropy(&work) + ENTROPY_MARGIN || as_given < LEAST_GAIN * loss ||
        (as_given - loss) * (double)rows->count < LEAST_EVIDENCE ||
        (is_renamed && have_columns_moved(batch)) ||
        (!is_certain && !ranks_as_usual(&translated, batch->past->signal)))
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
