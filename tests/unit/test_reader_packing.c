/* A large file's numbers are packed into doubles, which must change nothing but the memory. */
#include "read/reader.h"
#include "unit/small_tables.h"

enum { ROWS = 120000 };

/* Columns a, b and c are plain numbers, until b's last row. The others may be something else. */
static FILE *large_file(void) {
    FILE *file = tmpfile();
    kf_random random = {1};
    assert_non_null(file);
    fputs("y,a,b,c,zip,unclear,grouped\n\n", file);
    for (int i = 0; i < ROWS; i++) {
        double x = kf_random_normal(&random);
        fprintf(file, "%d,%.*g,", i % 50, i % 18, 100 * x);
        if (i == ROWS - 1)
            fputs("NA", file);
        else if (i % 9)
            fprintf(file, "%.4f", x);
        fprintf(file, ",%.3e,%03d,1.%03d,\"1,%03d\"\n", x, i % 200, i % 1000, i % 1000);
    }
    fflush(file);
    return file;
}

static reader *opened(FILE *file, size_t most_rows) {
    char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d", fileno(file));
    rewind(file);
    reader *in;
    const kf_table *table;
    size_t rows;
    assert_ok(reader_open(path, &(reader_options){0}, &in, &last_error));
    assert_ok(reader_next(in, most_rows, &table, &rows, &last_error));
    assert_int_equal(rows, ROWS);
    return in;
}

static void test_packed_numbers_equal_their_text(void **state) {
    (void)state;
    FILE *file = large_file();
    reader *packed = opened(file, READER_ALL_ROWS), *text = opened(file, ROWS);
    const kf_type TYPES[] = {KF_FLOAT64, KF_FLOAT64, KF_TEXT, KF_FLOAT64,
                             KF_TEXT,    KF_TEXT,    KF_TEXT};
    for (size_t j = 0; j < sizeof TYPES / sizeof *TYPES; j++)
        assert_int_equal(kf_table_column(reader_table(packed), j)->type, TYPES[j]);
    kf_rows ours = rows_of(inferred(reader_table(packed), ""), reader_table(packed));
    kf_rows theirs = rows_of(inferred(reader_table(text), ""), reader_table(text));
    assert_int_equal(ours.features, 6);
    for (size_t i = 0; i < ROWS; i++)
        for (size_t j = 0; j < ours.features; j++) {
            double a = kf_cell(&ours, i, j), b = kf_cell(&theirs, i, j);
            assert_true(a == b || (isnan(a) && isnan(b)));
        }
    assert_int_equal(reader_line(packed, ROWS - 1), ROWS + 2);
    assert_string_equal(reader_cell(packed, 7, 0), "7");
    reader_close(packed);
    reader_close(text);
    fclose(file);
}

static void test_a_last_zero_that_may_be_a_labels_is_kept(void **state) {
    (void)state;
    FILE *file = tmpfile();
    assert_non_null(file);
    fputs("y,version,padding\n", file);
    for (int i = 0; i < ROWS; i++)
        fprintf(file, "%d,3.%d,%040d\n", i, i < ROWS - 1 ? i % 3 + 1 : 10, 0);
    fflush(file);
    reader *in = opened(file, READER_ALL_ROWS);
    assert_int_equal(kf_table_column(reader_table(in), 0)->type, KF_FLOAT64);
    assert_string_equal(reader_cell(in, 0, 1), "3.1");
    assert_string_equal(reader_cell(in, ROWS - 1, 1), "3.10");
    reader_close(in);
    fclose(file);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(test_packed_numbers_equal_their_text, tidy_up),
        cmocka_unit_test(test_a_last_zero_that_may_be_a_labels_is_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
