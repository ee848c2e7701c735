/* Schemas that grow, merge, and pass through a file. */
#include "unit/small_tables.h"

static const kf_schema *first_schema(void) {
    return grown_twice(NULL, "y|later|c|flat|note; c10||m|1|a; c9||z|1|b",
                       "ignore=note\nmissing=-1");
}

static const kf_schema *second_schema(void) {
    return grown_twice(first_schema(), "flat|c|later|y|more; 2|b|pear|c2|5; 3|a|fig|c9|6",
                       "extra_columns=learn");
}

static void test_growing_only_appends(void **state) {
    (void)state;
    const kf_schema *schema = second_schema();
    assert_contains(report_of(schema), "[\"c9\",\"c10\",\"c2\"]");
    const char *text = "y|later|c|flat|more; c9|fig|m|-1|7; c9|pear|a|4|8";
    kf_table *table = table_of(text);
    assert_string_equal(features_of(schema, table), "0|nan|0|7;2|4|1|8");
    assert_int_equal(kf_schema_column_of(schema, 2), 0);
    assert_string_equal(features_of(grown_twice(first_schema(), text, ""), table), "0|nan|0;2|4|1");
    assert_string_equal(features_of(grown(first_schema(), table, ""), table), "0|nan|-1;-1|4|-1");
}

static void test_a_feature_cannot_take_another_role(void **state) {
    (void)state;
    const kf_schema *schema;
    kf_table *batch = table_of("y|c|flat|w; c9|m|1|3");
    assert_fails(try_schema(first_schema(), batch, "weight=flat", &schema), KF_BAD_ARGUMENT,
                 "learns from");
    kf_rows rows = rows_of(grown(first_schema(), batch, "weight=w"), batch);
    assert_true(kf_weight(&rows, 0) == 3);
    assert_contains(report_of(grown(first_schema(), batch, "ignore=flat")), "cannot be ignored");
}

static kf_status try_merging(const char *a, const char *b, const kf_schema **merged,
                             kf_shape_map *maps) {
    const kf_schema *parts[] = {grown_twice(NULL, a, ""), grown_twice(NULL, b, "")};
    return kf_schema_merge(parts, 2, &arena, &last_error, merged, maps);
}

static void test_merging_unites_columns_categories_and_classes(void **state) {
    (void)state;
    const kf_schema *merged;
    kf_shape_map maps[2];
    assert_ok(try_merging("y|e|c|n; cat||red|1; dog||tan|2",
                          "Y|d|C|e; ant|2024-01-01|Tan|1; dog||blue|2", &merged, maps));
    assert_contains(report_of(merged), "[\"cat\",\"dog\",\"ant\"]");
    assert_int_equal(kf_schema_columns(merged), 4);
    assert_memory_equal(maps[0].feature, ((uint32_t[]){0, 1}), 2 * sizeof(uint32_t));
    assert_memory_equal(maps[1].feature, ((uint32_t[]){2, 3, 4, 5, 0, 6}), 6 * sizeof(uint32_t));
    assert_memory_equal(maps[1].category[4], ((uint32_t[]){2, 1}), 2 * sizeof(uint32_t));
    assert_memory_equal(maps[1].class, ((uint32_t[]){2, 1}), 2 * sizeof(uint32_t));
    assert_null(maps[1].category[5]);
}

static void test_merging_names_a_conflict(void **state) {
    (void)state;
    const kf_schema *merged;
    kf_shape_map maps[2];
    assert_fails(try_merging("y|a; 1.5|1", "y|a; 1.5|x", &merged, maps), KF_BAD_ARGUMENT,
                 "\"a\" is a number in one model and a category in another");
    assert_fails(try_merging("y|a; 1.5|1", "y|a; cat|1", &merged, maps), KF_BAD_ARGUMENT,
                 "a class in another");
}

static kf_status try_loading(const kf_writer *saved, size_t size, const kf_schema **schema) {
    kf_reader in = {saved->bytes, size, .version = 3};
    return kf_schema_load(&in, &arena, &last_error, schema);
}

static void test_saving_keeps_everything_and_loading_trusts_nothing(void **state) {
    (void)state;
    const kf_schema *schema = second_schema(), *loaded;
    kf_table *table = table_of("y|later|c|flat|more; c2|pear|b|-1|7");
    kf_writer saved = {0};
    kf_schema_save(schema, false, &saved);
    assert_ok(try_loading(&saved, saved.size, &loaded));
    kf_notices_free(&notices);
    assert_string_equal(report_of(loaded), report_of(schema));
    assert_string_equal(features_of(loaded, table), "3|nan|1|7");

    for (size_t at = 0; at < saved.size; at++) {
        assert_fails(try_loading(&saved, at, &loaded), KF_BAD_MODEL, "schema");
        saved.bytes[at] ^= 3;
        kf_status status = try_loading(&saved, saved.size, &loaded);
        kf_rows rows;
        if (status == KF_OK)
            assert_true(try_reading(loaded, table, &rows) != KF_OK || rows.features >= 4);
        else
            assert_int_equal(status, KF_BAD_MODEL);
        saved.bytes[at] ^= 3;
    }
    kf_writer_free(&saved);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(test_growing_only_appends, tidy_up),
        cmocka_unit_test_teardown(test_a_feature_cannot_take_another_role, tidy_up),
        cmocka_unit_test_teardown(test_merging_unites_columns_categories_and_classes, tidy_up),
        cmocka_unit_test_teardown(test_merging_names_a_conflict, tidy_up),
        cmocka_unit_test_teardown(test_saving_keeps_everything_and_loading_trusts_nothing, tidy_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
