#include "settings/table.h"
#include "support/support.h"

static char *written(const kf_settings *settings, kf_source least) {
    kf_writer out = {0};
    void *text;
    kf_settings_write(settings, NULL, least, &out);
    assert_ok(kf_writer_finish(&out, &text, NULL, &last_error));
    return text;
}

static void assert_named(const kf_settings *settings, const char *expected) {
    char *text = written(settings, KF_BY_NAME);
    assert_string_equal(text, expected);
    kf_free(text);
}

static void every_row_is_well_formed(void **state) {
    (void)state;
    kf_settings *settings = settings_of("");
    for (const kf_setting_group *const *group = kf_setting_groups; *group; group++) {
        for (const kf_setting *row = (*group)->settings; row->name; row++) {
            const kf_setting *found;
            assert_ok(kf_setting_find(row->name, &found, &last_error));
            assert_ptr_equal(found, row);
            assert_int_equal(kf_setting_source(settings, row), KF_BY_DEFAULT);
            assert_ok(kf_settings_set(settings, row->name, row->standard ? row->standard : "x",
                                      &last_error));
            assert_int_equal(row->help[strlen(row->help) - 1], '.');
            if (row->gene.scale != KF_NO_GENE)
                assert_true(row->low <= row->gene.low && row->gene.high <= row->high);
        }
        for (const kf_preset *preset = (*group)->presets; preset && preset->name; preset++) {
            kf_settings *own = settings_of(preset->lines);
            assert_ptr_equal(kf_learner_group(own), *group);
            kf_settings_free(own);
        }
    }
    kf_settings_free(settings);
}

static void a_preset_never_overrides_a_name(void **state) {
    (void)state;
    const char *orders[] = {"width=5\npreset=mann", "preset=mann\nwidth=5"};
    for (size_t i = 0; i < 2; i++) {
        kf_settings *settings = settings_of(orders[i]);
        assert_int_equal(settings->boost.width, 5);
        assert_int_equal(settings->boost.depth, 3);
        assert_named(settings, "width=5\n");
        kf_settings_free(settings);
    }
}

static void a_bad_value_is_explained_and_changes_nothing(void **state) {
    (void)state;
    static const char *const CASES[][3] = {
        {"epoch", "5", "there is no setting \"epoch\"; did you mean \"epochs\"?"},
        {"preset", "man", "did you mean \"mann\"?"},
        {"depth", "4", "depth must be auto or a whole number from 1 to 3, not \"4\""},
        {"depth", "1.5", "whole number"},
        {"depth", "-1", "from 1 to 3"},
        {"depth", "", "not \"\""},
        {"seed", "auto", "seed must be a whole number"},
        {"quantile", "nan", "quantile must be a number"},
        {"quantile", "0,5", "not \"0,5\""},
        {"keep", "maybe", "true or false"},
        {"learner", "tree", "learner must be boost, dual or learnpp, not \"tree\""},
    };
    kf_settings *settings = settings_of("depth=2");
    for (size_t i = 0; i < sizeof CASES / sizeof *CASES; i++)
        assert_fails(kf_settings_set(settings, CASES[i][0], CASES[i][1], &last_error),
                     KF_BAD_ARGUMENT, CASES[i][2]);
    assert_fails(kf_settings_set(settings, "zzzzzzzz", "1", &last_error), KF_BAD_ARGUMENT, "zz");
    assert_null(strstr(last_error.message, "did you mean"));
    assert_named(settings, "depth=2\n");
    kf_settings_free(settings);
}

static void a_file_reads_as_editors_save_it(void **state) {
    (void)state;
    kf_settings *settings = settings_of("\xEF\xBB\xBF# comment\r\n\r\n  keep = True \r"
                                        "ignore=a=b\nignore = #2\nmemory_bytes=1e5");
    assert_named(settings, "ignore=a=b\nignore=#2\nkeep=true\nmemory_bytes=100000\n");
    assert_fails(kf_settings_parse(settings, "ignore=c\r\n\r\ndepth\r\n", &last_error),
                 KF_BAD_ARGUMENT, "expected name=value");
    assert_int_equal(last_error.row, 2);
    assert_int_equal(settings->ignore.count, 2);
    kf_settings_free(settings);
}

static void any_value_survives_a_file_and_a_copy(void **state) {
    (void)state;
    static const char *const TEXTS[] = {"", " x ", "a\nseed=9", "\"q\"", "\"", "c:\\new\\", "é\t"};
    enum { COUNT = sizeof TEXTS / sizeof *TEXTS };
    kf_settings *settings = settings_of("seed=9007199254740991");
    for (size_t i = 0; i < COUNT; i++)
        assert_ok(kf_settings_set(settings, "ignore", TEXTS[i], &last_error));
    settings->boost.shrinkage = 1.0 / 3;
    kf_settings *copy;
    assert_ok(kf_settings_copy(settings, &copy, &last_error));
    kf_settings_free(settings);
    char *text = written(copy, KF_BY_DEFAULT);
    kf_settings *read = settings_of(text);
    assert_int_equal(read->seed, 9007199254740991);
    assert_true(read->boost.shrinkage == 1.0 / 3 && read->boost.depth == KF_AUTO);
    assert_int_equal(read->ignore.count, COUNT);
    for (size_t i = 0; i < COUNT; i++)
        assert_string_equal(read->ignore.items[i], TEXTS[i]);
    kf_free(text);
    kf_settings_free(read);
    kf_settings_free(copy);
}

static kf_status overlay(kf_settings *settings, const char *lines) {
    kf_settings *changes = settings_of(lines);
    kf_status status = kf_settings_overlay(settings, changes, &last_error);
    kf_settings_free(changes);
    return status;
}

static void an_update_changes_all_but_fixed_settings(void **state) {
    (void)state;
    kf_settings *settings = settings_of("target=y\ntask=regression\nmissing=-9\ndepth=2\nepochs=5");
    assert_ok(overlay(settings, "target=y\ntask=auto\nmissing=-9\nmissing=-\ndepth=2\npast=keep"));
    assert_fails(overlay(settings, "depth=3"), KF_BAD_ARGUMENT, "cannot change depth from \"2\"");
    assert_fails(overlay(settings, "target=z"), KF_BAD_ARGUMENT, "cannot change target");
    assert_fails(overlay(settings, "preset=backprop"), KF_BAD_ARGUMENT, "cannot change learner");
    assert_named(
        settings,
        "target=y\ntask=regression\nmissing=-9\nmissing=-\ndepth=2\nepochs=5\npast=keep\n");
    kf_settings_free(settings);
}

static void a_setting_of_another_learner_is_dropped_with_a_notice(void **state) {
    (void)state;
    kf_settings *settings = settings_of("learner=dual\nloss=huber\neffort=normal\ndual_units=3");
    kf_notices notices = {0};
    kf_settings_drop_unread(settings, &notices);
    assert_named(settings, "learner=dual\ndual_units=3\n");
    assert_int_equal(settings->boost.loss, KF_LOSS_SQUARED);
    const char expected[] = "The setting loss has no effect here: only boost reads it.";
    assert_int_equal(notices.sentences.size, sizeof expected);
    assert_string_equal(notices.sentences.bytes, expected);
    kf_notices_free(&notices);
    kf_settings_free(settings);
}

static void a_gene_takes_the_nearest_value_that_it_can(void **state) {
    (void)state;
    const char *names[] = {"depth", "width", "shrinkage", "past"};
    const double values[] = {7, 4.6, -1, 9};
    kf_settings *settings = settings_of("");
    for (size_t i = 0; i < 4; i++) {
        const kf_setting *row;
        assert_ok(kf_setting_find(names[i], &row, &last_error));
        kf_setting_set_number(settings, row, values[i]);
    }
    assert_named(settings, "depth=3\nwidth=5\nshrinkage=0.001\npast=forget\n");
    kf_settings_free(settings);
}

static void the_description_covers_one_learner_or_all(void **state) {
    (void)state;
    char *json;
    assert_ok(kf_settings_describe(NULL, &json, &last_error));
    assert_contains(json,
                    "{\"name\":\"depth\",\"group\":\"boost\",\"type\":\"integer\","
                    "\"default\":\"auto\",\"low\":1,\"high\":3,\"fixed\":true,\"gene\":false");
    assert_contains(json, "\"settings\":{\"learner\":\"boost\",");
    kf_free(json);
    assert_ok(kf_settings_describe("dual", &json, &last_error));
    assert_contains(json, "\"type\":\"choice\",\"default\":\"boost\"");
    assert_contains(json, "dual_units");
    assert_null(strstr(json, "\"depth\""));
    kf_free(json);
    assert_fails(kf_settings_describe("tree", &json, &last_error), KF_BAD_ARGUMENT, "tree");
    assert_null(json);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_row_is_well_formed),
        cmocka_unit_test(a_preset_never_overrides_a_name),
        cmocka_unit_test(a_bad_value_is_explained_and_changes_nothing),
        cmocka_unit_test(a_file_reads_as_editors_save_it),
        cmocka_unit_test(any_value_survives_a_file_and_a_copy),
        cmocka_unit_test(an_update_changes_all_but_fixed_settings),
        cmocka_unit_test(a_setting_of_another_learner_is_dropped_with_a_notice),
        cmocka_unit_test(a_gene_takes_the_nearest_value_that_it_can),
        cmocka_unit_test(the_description_covers_one_learner_or_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
