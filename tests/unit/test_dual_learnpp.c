/* What these two learners promise beyond the contract of all learners. */
#include "learners/dual/dual.h"
#include "model/model.h"
#include "support/support.h"

enum { ROWS = 120 };

/* Class k lies around the k-th corner of a square. */
typedef struct {
    double a[ROWS], b[ROWS];
    const char *label[ROWS];
    kf_table *table;
} corners;

static void fill(corners *rows, const char *classes, uint64_t seed) {
    static const char *const NAMES[] = {"c0", "c1", "c2", "c3"};
    kf_random random = {seed};
    for (size_t i = 0; i < ROWS; i++) {
        int k = classes[i % strlen(classes)] - '0';
        rows->a[i] = (k & 1) + 0.15 * kf_random_normal(&random);
        rows->b[i] = (k >> 1) + 0.15 * kf_random_normal(&random);
        rows->label[i] = NAMES[k];
    }
    assert_ok(kf_table_new(ROWS, &rows->table, &last_error));
    add_numbers(rows->table, "a", rows->a);
    add_numbers(rows->table, "b", rows->b);
    add_texts(rows->table, "y", rows->label);
}

/* Learns a batch for each word of `plan`, which lists its classes, and gives the error on `test`.
 */
static double error_after(const char *settings, const char *more, const char *const *plan,
                          const char *test) {
    kf_model *model = NULL;
    corners rows;
    for (size_t batch = 0; plan[batch]; batch++) {
        fill(&rows, plan[batch], batch);
        kf_model *next = model ? updated(model, rows.table) : trained(rows.table, settings, more);
        kf_model_free(model);
        model = next;
        kf_table_free(rows.table);
    }
    fill(&rows, test, 99);
    double error = score_of(model, rows.table, "error");
    kf_table_free(rows.table);
    kf_model_free(model);
    return error;
}

static void mt_voting_lets_a_new_class_be_heard(void **state) {
    (void)state;
    const char *const plan[] = {"23", "23", "23", "023", NULL};
    assert_between(error_after(QUICK_LEARNPP, "learnpp_voting=plain", plan, "0"), 0.6, 1);
    assert_between(error_after(QUICK_LEARNPP, "learnpp_voting=mt", plan, "0"), 0, 0.1);
    assert_between(error_after(QUICK_LEARNPP, "learnpp_voting=mt", plan, "23"), 0, 0.1);
}

static void the_defaults_fit_a_tiny_table(void **state) {
    (void)state;
    sample *data = sample_new(40, 0, 1);
    kf_model *model = trained(data->table, "target=y\nlearner=dual", NULL);
    assert_between(score_of(model, data->table, "r2"), 0.95, 1);
    kf_model_free(model);
    sample_free(data);
}

static void kept_fast_weights_predict_and_survive_the_file(void **state) {
    (void)state;
    sample *first = sample_new(200, 0, 1), *second = sample_new(200, 0, 2);
    kf_model *dropped = trained(first->table, QUICK_DUAL, "dual_fast_decay=0");
    kf_model *kept = trained(first->table, QUICK_DUAL, "dual_fast_decay=0\ndual_fast_weights=keep");
    assert_between(score_of(kept, first->table, "error"), 0,
                   0.5 * score_of(dropped, first->table, "error"));
    const kf_dual_state *with = kept->state, *without = dropped->state;
    assert_memory_equal(with->slow.layers.input, without->net.layers.input,
                        kf_mlp_size(&with->slow) * sizeof(float));

    kf_model *loaded = reloaded(kept);
    kf_model *models[] = {updated(kept, second->table), updated(loaded, second->table), dropped,
                          kept, loaded};
    assert_true(same_bytes(models[0], models[1]));
    for (size_t i = 0; i < 5; i++)
        kf_model_free(models[i]);
    sample_free(first);
    sample_free(second);
}

static void the_batch_tolerance_ends_a_batch(void **state) {
    (void)state;
    sample *data = sample_new(100, 2, 1);
    kf_model *tolerant = trained(data->table, QUICK_DUAL, "dual_batch_tolerance=1");
    kf_model *brief = trained(data->table, QUICK_DUAL, "dual_epochs=1");
    double *a = predictions(tolerant, data->table), *b = predictions(brief, data->table);
    assert_memory_equal(a, b, 2 * data->rows * sizeof *a);
    free(a);
    free(b);
    kf_model_free(tolerant);
    kf_model_free(brief);
    sample_free(data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mt_voting_lets_a_new_class_be_heard),
        cmocka_unit_test(the_defaults_fit_a_tiny_table),
        cmocka_unit_test(kept_fast_weights_predict_and_survive_the_file),
        cmocka_unit_test(the_batch_tolerance_ends_a_batch),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
