/* Models that one system has written predict the same on another.
 *
 * It leaves models and their predictions in the working folder. Given the folder of another build
 * as its argument, it checks the ones that lie there instead. */
#include "support/support.h"

enum { ROWS = 400, CLASSES = 3 };

static const char *folder = ".";
static bool writes = true;

static FILE *open_predictions(size_t classes, const char *mode, char *model_path, size_t size) {
    snprintf(model_path, size, "%s/exchange-%zu.bin", folder, classes);
    FILE *file = fopen(model_path, mode);
    assert_non_null(file);
    snprintf(model_path, size, "%s/exchange-%zu.kf", folder, classes);
    return file;
}

static void write_model(size_t classes, const sample *rows) {
    sample *first = sample_new(ROWS, classes, 1), *batch = sample_new(ROWS / 4, classes, 2);
    kf_model *old = trained(first->table, QUICK_BOOST, NULL), *model = updated(old, batch->table);
    char path[1024];
    FILE *file = open_predictions(classes, "wb", path, sizeof path);
    double *found = predictions(model, rows->table);
    assert_int_equal(fwrite(found, sizeof *found * kf_model_outputs(model), ROWS, file), ROWS);
    assert_int_equal(fclose(file), 0);
    assert_ok(kf_model_save(model, path, &last_error));
    free(found);
    kf_model_free(model);
    kf_model_free(old);
    sample_free(batch);
    sample_free(first);
}

/* The C libraries' exp differ in the last bit of a float. */
static void check_model(size_t classes, const sample *rows) {
    char path[1024];
    FILE *file = open_predictions(classes, "rb", path, sizeof path);
    kf_model *model;
    assert_ok(kf_model_load(path, &model, &last_error));
    double *found = predictions(model, rows->table), expected;
    for (size_t i = 0; i < ROWS * kf_model_outputs(model); i++) {
        assert_int_equal(fread(&expected, sizeof expected, 1, file), 1);
        assert_near(found[i], expected, classes ? 1e-7 : 0);
    }
    fclose(file);
    free(found);
    sample *batch = sample_new(ROWS, classes, 4);
    kf_model_free(updated(model, batch->table));
    sample_free(batch);
    kf_model_free(model);
}

static void a_model_predicts_as_where_it_was_written(void **state) {
    (void)state;
    for (size_t classes = 0; classes <= CLASSES; classes += CLASSES) {
        sample *rows = sample_new(ROWS, classes, 3);
        for (size_t i = 0; i < ROWS;
             i++) { /* made without the C library, and so equal everywhere */
            rows->a[i] = (double)(i % 41) / 10 - 2;
            rows->b[i] = (double)(i % 37) / 9 - 2;
            rows->noise[i] = (double)(i % 7) / 3 - 1;
        }
        if (writes)
            write_model(classes, rows);
        check_model(classes, rows);
        sample_free(rows);
    }
}

int main(int count, char **arguments) {
    writes = count < 2;
    folder = writes ? folder : arguments[1];
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_model_predicts_as_where_it_was_written)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
