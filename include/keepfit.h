/* keepfit: learn from a table, then keep learning from each new batch without the old rows.
 *
 * What holds for every call:
 *
 * - A call that can fail returns a status and fills `error`, which may be NULL. The library never
 *   prints or exits.
 * - Arguments are borrowed for the call, unless its comment says otherwise. A result passed back
 *   through a pointer is the caller's, and is NULL after a failure: release a handle with its
 *   kf_*_free, and text or bytes with kf_free. Each of those accepts NULL.
 * - Text is UTF-8, in normal form C. Reports are JSON objects, whose keys only grow. A `report`
 *   argument may be NULL.
 * - A struct starts with its size, so that it can grow: `kf_run run = {.size = sizeof run};`.
 *   Zero is the default of every other field, and NULL stands for a struct of defaults.
 * - A model never changes, so any number of threads may use one at once. The same goes for tables
 *   and settings that no thread is changing. Other handles serve one thread at a time. */
#ifndef KEEPFIT_H
#define KEEPFIT_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define KF_VERSION "0.3.0"

#if defined(_WIN32) && defined(KF_BUILDING)
#define KF_API __declspec(dllexport)
#elif defined(__GNUC__) && !defined(_WIN32)
#define KF_API __attribute__((visibility("default")))
#else
#define KF_API
#endif

typedef struct kf_table kf_table;
typedef struct kf_settings kf_settings;
typedef struct kf_model kf_model;
typedef struct kf_workspace kf_workspace;
typedef struct kf_scorer kf_scorer;
typedef struct kf_evolution kf_evolution;

/* ---- Errors and runs ------------------------------------------------------------------------ */

typedef enum {
    KF_OK = 0,
    KF_BAD_ARGUMENT = 1, /* an unknown setting, a value out of range, a buffer too small */
    KF_BAD_DATA = 2,     /* the table cannot be used as it is */
    KF_BAD_MODEL = 3,    /* not a model, a damaged one, or one from a newer format */
    KF_IO_ERROR = 4,
    KF_NO_MEMORY = 5,
    KF_UNSUPPORTED = 6, /* this learner or this model cannot do that */
    KF_CANCELLED = 7,   /* the progress callback asked to stop */
    KF_DIVERGED = 8,    /* training gave no finite model */
    KF_REFUSED = 9      /* an update failed its checks */
} kf_status;

/* The message gives the cause. The place and the remedy stand apart, so that a front end can say
 * them in its own terms: a line of a file and a flag, or a row and a keyword argument. */
typedef struct {
    size_t size;
    kf_status status;
    int system_error;      /* the errno behind KF_IO_ERROR, else 0 */
    const kf_table *table; /* the table at fault, or NULL */
    int64_t row;           /* its row, from 0, or -1 */
    char column[256];      /* its column, or "" */
    char message[1024];
    char remedy[256];       /* a clause such as "If it stands for a missing value", or "" */
    char remedy_name[64];   /* the setting that settles that case */
    char remedy_value[256]; /* and the value to give it */
} kf_error;

/* How a long call runs. Results never depend on it. */
typedef struct {
    size_t size;
    int threads; /* 0: as many as this process may run on, within its container's quota */
    /* Called on the calling thread several times a second, with a fraction from 0 to 1.
     * A result other than 0 cancels the call. */
    int (*progress)(void *user, const char *stage, double fraction);
    void *user;
    /* Called on the calling thread with each notice that is in no report: those of kf_predict and
     * kf_predict_interval, those of an update without a report that leaves rows out, and that a log
     * cannot be written. */
    void (*notice)(void *user, const char *sentence);
} kf_run;

/* The version of the library that is linked. */
KF_API const char *kf_version(void);

KF_API void kf_free(void *text_or_bytes);

/* ---- Tables --------------------------------------------------------------------------------- */

typedef enum {
    KF_FLOAT64 = 0, /* NaN is missing */
    KF_FLOAT32 = 1, /* NaN is missing */
    KF_INT64 = 2,
    KF_INT32 = 3,
    KF_UINT8 = 4,
    KF_TEXT = 5,  /* const char *; NULL is missing. It may spell numbers, dates or categories. */
    KF_CODES = 6, /* int32_t indices into `labels`, always categories; negative is missing */
    KF_TIME = 7   /* double seconds since 1970-01-01 00:00; NaN is missing */
} kf_type;

typedef struct {
    size_t size;
    const char *name;
    kf_type type;
    const void *values;
    ptrdiff_t stride;          /* bytes from one row to the next; 0: the size of a value */
    const char *const *labels; /* KF_CODES only */
    size_t label_count;

    /* Times are those on the wall. A model remembers their zone, such as "Europe/Paris", so that a
     * caller can convert later ones to it, and gives a notice of offsets that it has not learned.
     */
    const char *time_zone;
    const int32_t *utc_offsets; /* those that occur in a KF_TIME column, in seconds east */
    size_t utc_offset_count;
    const char *alias; /* the caller's own name for the column, which a model only remembers */
} kf_column;

/* A table copies names, but borrows all else of a column until it is freed. */
KF_API kf_status kf_table_new(size_t rows, kf_table **table, kf_error *error);
KF_API kf_status kf_table_add_column(kf_table *table, const kf_column *column, kf_error *error);

/* Adds the columns of a numeric matrix. Strides are in bytes. With NULL for `names` they are called
 * x0, x1 and so on. */
KF_API kf_status kf_table_add_matrix(kf_table *table, kf_type type, const void *values,
                                     size_t columns, ptrdiff_t row_stride, ptrdiff_t column_stride,
                                     const char *const *names, kf_error *error);

/* Says how this table is written, whatever a model remembers. `decimal`, `date_order`, `missing`
 * and `not_missing` are as the settings of those names. With `absent_columns` set to `zero`, a
 * column that the table lacks holds zeros, as in a sparse file. With `missing_words` set to `bare`,
 * NA and its like are always missing, and are text where the cell has double quotes around them. */
KF_API kf_status kf_table_set(kf_table *table, const char *name, const char *value,
                              kf_error *error);
KF_API void kf_table_free(kf_table *table);

typedef enum {
    KF_NOT_PLAIN = 0,      /* other text; also 007, 12E3 and long integers, which may be labels */
    KF_PLAIN_NO_POINT = 1, /* -12 or 1e-3 */
    KF_PLAIN_POINT = 2,    /* 0.5 or 1.5e3 */
    KF_PLAIN_AMBIGUOUS = 3 /* 1.234, which is 1234 where the decimal mark is a comma */
} kf_plainness;

/* Reads `length` bytes as a finite number such as programs write. `value` is what a KF_TEXT cell
 * means under a decimal point, or NaN if the text is not plain. With this, a reader of files can
 * hold a column as doubles. */
KF_API kf_plainness kf_plain_number(const char *text, size_t length, double *value);

/* Whether `length` bytes are one of the usual words for a missing value, such as NA. */
KF_API int kf_missing_word(const char *text, size_t length);

/* ---- Settings ------------------------------------------------------------------------------- */

KF_API kf_status kf_settings_new(kf_settings **settings, kf_error *error);

/* A list setting (`ignore`, `missing` and others) gains one value at each call. The name
 * `preset` applies a named list of settings, which never overrides one that is set by name. */
KF_API kf_status kf_settings_set(kf_settings *settings, const char *name, const char *value,
                                 kf_error *error);

/* The value of a setting as text, or NULL if it has none. That of a list is its first. */
KF_API kf_status kf_settings_get(const kf_settings *settings, const char *name, char **value,
                                 kf_error *error);

/* Applies the `name=value` lines of a settings file. `error->row` is the line at fault, from 0. */
KF_API kf_status kf_settings_parse(kf_settings *settings, const char *text, kf_error *error);

/* Every setting and preset of `learner` (NULL: of all): name, type, range, default and help. */
KF_API kf_status kf_settings_describe(const char *learner, char **json, kf_error *error);
KF_API void kf_settings_free(kf_settings *settings);

/* ---- Learning ------------------------------------------------------------------------------- */

/* Learns the column named by the setting `target` from the others. `valid` decides when to stop;
 * without it, a share of `table` is held back for that. */
KF_API kf_status kf_train(const kf_table *table, const kf_table *valid, const kf_settings *settings,
                          const kf_run *run, kf_model **model, char **report, kf_error *error);

typedef struct {
    size_t size;
    const kf_settings *settings; /* those that are set replace the model's; a list gains values */
    const kf_table *check;       /* refuse the update if the error on these rows gets worse */
    int force;                   /* never refuse, or skip a duplicate batch */
    int dry_run;                 /* only report: give no model and write no file */
    int flush;                   /* leave no row pending; the batch may then be NULL */
    const char *source;          /* the batch's name in the log of kf_update_file */
} kf_update_options;

/* Makes a new model that has also learned `batch`. A refusal returns KF_REFUSED, and still gives
 * the report. A duplicate batch, a forced one without a labelled row and a flush with nothing to
 * learn return KF_OK with NULL in `updated`, unless settings change. */
KF_API kf_status kf_update(const kf_model *model, const kf_table *batch,
                           const kf_update_options *options, const kf_run *run, kf_model **updated,
                           char **report, kf_error *error);

/* A forced update with one row, whose cells are as for kf_predict_row. Its target is `target_text`
 * where that is given, else `target`. It weighs 1 and has no key. If the target is missing,
 * `updated` is NULL, unless the model has events and so observes the row. */
KF_API kf_status kf_learn_row(const kf_model *model, const double *numbers,
                              const char *const *texts, size_t columns, double target,
                              const char *target_text, const kf_run *run, kf_model **updated,
                              kf_error *error);

/* Loads, updates and saves while holding a lock on PATH.lock. Whatever happens, PATH is the old
 * model or the new one, whole. The last `keep_versions` are kept in PATH.versions, and the report,
 * less any cell's value, is added to PATH.log.jsonl. */
KF_API kf_status kf_update_file(const char *path, const kf_table *batch,
                                const kf_update_options *options, const kf_run *run, char **report,
                                kf_error *error);

/* Puts back the version from `steps` changes ago, as safely as those were made, and drops the later
 * ones. */
KF_API kf_status kf_rollback(const char *path, size_t steps, const kf_run *run, char **report,
                             kf_error *error);

/* Joins models of one target into one, with the settings of the first. Each counts by its rows. */
KF_API kf_status kf_merge(const kf_model *const *models, size_t count, const kf_run *run,
                          kf_model **merged, char **report, kf_error *error);

/* ---- Models --------------------------------------------------------------------------------- */

/* Writes a temporary file, syncs it and renames it to `path`. If a model there has versions, it
 * joins them, as in kf_model_replace. */
KF_API kf_status kf_model_save(const kf_model *model, const char *path, kf_error *error);

/* Saves, and keeps any model at `path` as its latest version, under the lock of kf_update_file. */
KF_API kf_status kf_model_replace(const kf_model *model, const char *path, const kf_run *run,
                                  kf_error *error);
KF_API kf_status kf_model_load(const char *path, kf_model **model, kf_error *error);

/* The same bytes as the file holds. */
KF_API kf_status kf_model_to_bytes(const kf_model *model, void **bytes, size_t *size,
                                   kf_error *error);
KF_API kf_status kf_model_from_bytes(const void *bytes, size_t size, kf_model **model,
                                     kf_error *error);

/* The learner, task, target, columns, classes, settings, sizes and history. */
KF_API kf_status kf_model_describe(const kf_model *model, char **json, kf_error *error);

/* Numbers predicted for a row: 1 for regression, else a probability for each class. An update
 * appends new classes, so indices stay valid. */
KF_API size_t kf_model_outputs(const kf_model *model);

/* The class of an output, borrowed from the model; NULL for regression or past the last. */
KF_API const char *kf_model_class(const kf_model *model, size_t output);

/* The output of the class that is predicted, given one row's probabilities: by the setting
 * `threshold`, or else the likeliest. */
KF_API size_t kf_model_decide(const kf_model *model, const double *probabilities);
KF_API void kf_model_free(kf_model *model);

/* ---- Predicting ----------------------------------------------------------------------------- */

/* Scratch for predicting with `model`, and with no other. */
KF_API kf_status kf_workspace_new(const kf_model *model, kf_workspace **workspace, kf_error *error);
KF_API void kf_workspace_free(kf_workspace *workspace);

/* Writes rows x outputs numbers, row after row. Columns are matched by name. `capacity` counts
 * doubles. With NULL for `workspace`, the call makes its own. In a model with entities, the table's
 * earlier rows count for its later ones. */
KF_API kf_status kf_predict(const kf_model *model, const kf_table *table, kf_workspace *workspace,
                            const kf_run *run, double *out, size_t capacity, kf_error *error);

/* Predicts one row, with no lock, thread or allocation. It has `columns` cells, in the order of
 * "columns" in kf_model_describe. Cell j is `texts[j]` where that is given, else `numbers[j]`.
 * Either array may be NULL. The last cells may be left off if their columns are "optional". */
KF_API kf_status kf_predict_row(const kf_model *model, const double *numbers,
                                const char *const *texts, size_t columns, kf_workspace *workspace,
                                double *out, size_t capacity, kf_error *error);

/* Writes the prediction, the lower end and the upper end for each row: an interval meant to hold
 * the target of a share `level` of rows. Regression only. */
KF_API kf_status kf_predict_interval(const kf_model *model, const kf_table *table, double level,
                                     const kf_run *run, double *out, size_t capacity,
                                     kf_error *error);

/* What to write after a regression's prediction: the two ends of each interval, and then each
 * quantile. Levels and quantiles lie between 0 and 1. A wider level or a higher quantile never
 * crosses another. */
typedef struct {
    size_t size;
    const double *levels;
    size_t level_count;
    const double *quantiles;
    size_t quantile_count;
} kf_spread;

/* Writes 1 + 2 x level_count + quantile_count numbers for each row. */
KF_API kf_status kf_predict_spread(const kf_model *model, const kf_table *table,
                                   const kf_spread *spread, const kf_run *run, double *out,
                                   size_t capacity, kf_error *error);

typedef struct {
    int64_t column; /* among "columns" in kf_model_describe, or -1 if no more had an effect */
    double effect;  /* on a value, or on the log odds of the positive or else the predicted class */
} kf_reason;

/* Writes for each row the `count` columns that moved its prediction most from a typical row's,
 * the largest first. It costs at most 45 predictions. `capacity` counts reasons. */
KF_API kf_status kf_reasons(const kf_model *model, const kf_table *table, size_t count,
                            const kf_run *run, kf_reason *out, size_t capacity, kf_error *error);

/* Reports how the columns of `table`, its predictions and the share that is flagged compare with
 * the past. It needs no target. */
KF_API kf_status kf_monitor(const kf_model *model, const kf_table *table, const kf_run *run,
                            char **report, kf_error *error);

/* Reports the columns of `table` that hold categories which the model has never learned. Predicting
 * takes those in silence, as average ones, though they may be misspelt. */
KF_API kf_status kf_new_categories(const kf_model *model, const kf_table *table, const kf_run *run,
                                   char **report, kf_error *error);

/* Scores a model on any number of tables, in constant memory. It borrows `model` until freed. */
KF_API kf_status kf_scorer_new(const kf_model *model, kf_scorer **scorer, kf_error *error);
KF_API kf_status kf_scorer_add(kf_scorer *scorer, const kf_table *table, const kf_run *run,
                               kf_error *error);
KF_API kf_status kf_scorer_report(const kf_scorer *scorer, char **report, kf_error *error);
KF_API void kf_scorer_free(kf_scorer *scorer);

/* ---- Forecasting series --------------------------------------------------------------------- */

typedef struct {
    size_t size;
    size_t horizon; /* steps after each series' last value; 0: the model's, or all `future` */
    const kf_table *future; /* the rows to forecast, which a model with other columns needs */
    const kf_spread *spread;
    size_t past; /* so many of each series' latest values come first, as steps up to 0 */
} kf_forecast_options;

typedef struct {
    size_t size;
    size_t rows;
    const kf_column *columns; /* the series, as KF_CODES or KF_FLOAT64, and last the time */
    size_t column_count;
    const int32_t *steps;
    const double *values; /* rows x width, as of kf_predict_spread; or a past value and then NaN */
    size_t width;
} kf_forecasts;

/* Forecasts each series that has not ended. The result does not borrow from the model. */
KF_API kf_status kf_forecast(const kf_model *model, const kf_forecast_options *options,
                             const kf_run *run, kf_forecasts **forecasts, kf_error *error);
KF_API void kf_forecasts_free(kf_forecasts *forecasts);

/* ---- Replaying a table in batches ----------------------------------------------------------- */

typedef struct {
    size_t size;
    const char *batch_by; /* rows with one value here form a batch; the column is no feature */
    size_t batches;       /* or: this many runs of consecutive rows */
    const kf_table *test; /* scored after each batch */
    int retrain;          /* kf_backtest: also score a model retrained on all rows so far */
    /* "day", "week" or "month": `batch_by` holds dates, and is a feature too. Each is a batch. */
    const char *period;
    size_t warm_up; /* so many batches at the start are one */
    /* kf_backtest: after each batch, also forecast so many steps of each series. Without `batch_by`
     * the batches are then cut by date, and `batches` is the number of origins, or 0 for up to ten.
     */
    size_t horizon;
} kf_replay;

/* Predicts each batch and then learns it, beside a model frozen after the first. */
KF_API kf_status kf_backtest(const kf_table *table, const kf_replay *replay,
                             const kf_settings *settings, const kf_run *run, char **report,
                             kf_error *error);

/* ---- Evolving settings ---------------------------------------------------------------------- */

/* A population of settings for learning the batches of `table` in turn. It borrows `table` until
 * freed. `settings` gives the learner, the seed and the `evolve_` settings, and pins each gene that
 * it sets by name. `replay` takes no test rows. */
KF_API kf_status kf_evolution_new(const kf_table *table, const kf_replay *replay,
                                  const kf_settings *settings, kf_evolution **evolution,
                                  kf_error *error);

/* The next generation, as {"trials": [TEXT, ...]}. Any engine may run them, in any order. */
KF_API kf_status kf_evolution_ask(const kf_evolution *evolution, char **json, kf_error *error);

/* Runs one trial: learns the batches in turn, and scores held-back rows. It refuses other rows or
 * batches than the evolution's. The text of a trial or a result means nothing to the caller. */
KF_API kf_status kf_evolution_trial(const char *trial, const kf_table *table,
                                    const kf_replay *replay, const kf_run *run, char **result,
                                    kf_error *error);

/* Takes the result of each trial, in their order, and breeds the next generation. */
KF_API kf_status kf_evolution_tell(kf_evolution *evolution, const char *const *results,
                                   size_t count, kf_error *error);

/* Asks, runs the trials on threads and tells. A failure leaves the evolution as it was. */
KF_API kf_status kf_evolution_step(kf_evolution *evolution, const kf_run *run, kf_error *error);

/* The generations done, their errors and genes, and the best settings as a settings file. */
KF_API kf_status kf_evolution_report(const kf_evolution *evolution, char **report, kf_error *error);

/* A checkpoint, written as safely as a model. Resuming refuses one that was made from other rows,
 * batches or settings. */
KF_API kf_status kf_evolution_save(const kf_evolution *evolution, const char *path,
                                   kf_error *error);
KF_API kf_status kf_evolution_resume(kf_evolution *evolution, const char *path, kf_error *error);
KF_API void kf_evolution_free(kf_evolution *evolution);

/* ---- Explaining and exporting --------------------------------------------------------------- */

typedef struct {
    size_t size;
    const kf_model *against; /* explain the change from this earlier model */
    /* Room for rows x outputs x (columns + 1) numbers, or NULL: each column's Shapley contribution
     * and then the base value, which sum to the prediction. For a model of series the three
     * "topics" of kf_model_describe follow the columns, unless a change is explained. */
    double *contributions;
    size_t capacity;
} kf_explain_options;

/* Reports the importance of each column over the rows of `table` or, if that is NULL, over rows
 * drawn from the model's memory. With contributions, the report also has the words that moved each
 * row most. */
KF_API kf_status kf_explain(const kf_model *model, const kf_table *table,
                            const kf_explain_options *options, const kf_run *run, char **report,
                            kf_error *error);

/* `format` is "c" (a C99 file that predicts), "slim" (a model file that cannot be updated)
 * or "graph" (JSON operations for converters). A zero byte follows the `size` bytes. */
KF_API kf_status kf_export(const kf_model *model, const char *format, void **bytes, size_t *size,
                           kf_error *error);

#ifdef __cplusplus
}
#endif

#endif
