/* Finding a column that gives the target away.
 *
 * Sort the rows by the column, and predict each row's target by that of the row before it. A column
 * with no signal does as well as a shuffle. One that leaks makes next to no error, whatever the
 * shape of the link, since a nearest neighbour needs no model of it. */
#include <math.h>
#include <stdlib.h>

#include "base/random.h"
#include "schema/fields.h"

enum { LEAST_ROWS = 100, MOST_ROWS = 2000, LEAST_CLASS_CHANGES = 40, MOST_WARNINGS = 5 };
static const double LEAK_ERROR = 0.03; /* as a share of a shuffle's error */

typedef struct {
    double value, target;
    uint64_t lot; /* breaks ties, as the table's own order may be sorted by the target */
} sample;

static int by_value(const void *a, const void *b) {
    const sample *x = a, *y = b;
    if (x->value != y->value)
        return x->value < y->value ? -1 : 1;
    return (x->lot > y->lot) - (x->lot < y->lot);
}

/* A `feature` past the last gives the error of a shuffle. */
static double neighbour_error(const kf_rows *rows, size_t feature, bool classifies,
                              sample *samples) {
    for (size_t i = 0; i < rows->count; i++) {
        double value = feature < rows->features ? kf_cell(rows, i, feature) : 0;
        samples[i] =
            (sample){isnan(value) ? INFINITY : value, kf_target(rows, i), kf_seed_for(0, i)};
    }
    qsort(samples, rows->count, sizeof *samples, by_value);
    double error = 0;
    for (size_t i = 1; i < rows->count; i++) {
        double step = samples[i].target - samples[i - 1].target;
        error += classifies ? step != 0 : step * step;
    }
    return error;
}

static kf_status warn(const kf_schema *schema, const kf_rows *rows, sample *samples,
                      kf_notices *notices, kf_job *job) {
    bool classifies = schema->classes.count > 0;
    double shuffled = neighbour_error(rows, rows->features, classifies, samples);
    if (rows->count < LEAST_ROWS || (classifies && shuffled < LEAST_CLASS_CHANGES))
        return KF_OK;
    for (size_t j = 0, warnings = 0; j < schema->names.count && warnings < MOST_WARNINGS; j++) {
        const kf_field *field = &schema->field[j];
        KF_TRY(kf_poll(job));
        if (kf_features_of(field->kind) == 0 ||
            !(neighbour_error(rows, field->first_feature, classifies, samples) <
              LEAK_ERROR * shuffled))
            continue;
        warnings++;
        kf_notice(notices,
                  "Warning: column \"%s\" all but gives the target away. If it is not known when "
                  "a prediction is needed, it is a leak: ignore it.",
                  schema->names.text[j]);
    }
    return KF_OK;
}

static kf_status sample_and_warn(const kf_schema *schema, const kf_table *table, kf_arena *scratch,
                                 kf_notices *notices, kf_job *job) {
    size_t all = kf_table_rows(table), count = all < MOST_ROWS ? all : MOST_ROWS;
    uint32_t *chosen = KF_NEW(scratch, uint32_t, count);
    sample *samples = KF_NEW(scratch, sample, count);
    KF_TRY(kf_arena_check(scratch, job->error));
    for (size_t i = 0; i < count; i++)
        chosen[i] = (uint32_t)(i * all / count);
    const kf_table *view;
    kf_rows rows;
    KF_TRY(kf_table_view(table, chosen, count, NULL, scratch, job->error, &view));
    kf_status status = kf_schema_read(schema, view, KF_READ_LABELLED, scratch, NULL, job, &rows);
    if (status != KF_OK) /* a bad cell is for the reading of the whole table to report */
        return status == KF_BAD_DATA ? KF_OK : status;
    return warn(schema, &rows, samples, notices, job);
}

kf_status kf_schema_warn_of_leaks(const kf_schema *schema, const kf_table *table,
                                  kf_notices *notices, kf_job *job) {
    if (!notices || kf_table_rows(table) < LEAST_ROWS)
        return KF_OK;
    kf_arena scratch = {0};
    kf_status status = sample_and_warn(schema, table, &scratch, notices, job);
    kf_arena_free(&scratch);
    return status;
}
