/* Numbers, dates and labels as people write them. */
#include <time.h>

#include "cells/cell.h"
#include "cells/numeral.h"
#include "support/support.h"

static void test_numerals_have_their_values(void **state) {
    (void)state;
    static const struct {
        const char *text;
        char mark;
        double value;
    } CASES[] = {{"12", '.', 12},
                 {"+.5", '.', 0.5},
                 {"5.", '.', 5},
                 {"-1.5E+3", '.', -1500},
                 {"−2,5", ',', -2.5},
                 {"1,234,567.25", '.', 1234567.25},
                 {"12,34,567", '.', 1234567},
                 {"1.234,5", ',', 1234.5},
                 {"1\u202F234,5", ',', 1234.5},
                 {"1'234.5", '.', 1234.5},
                 {"-$1,200.50", '.', -1200.5},
                 {"12,5 €", ',', 12.5},
                 {"($7.25)", '.', -7.25},
                 {"$   (7.25)", '.', -7.25},
                 {"$ -", '.', 0},
                 {"-   €", ',', 0},
                 {"7.25-", '.', -7.25},
                 {"12.3%", '.', 0.123},
                 {"9007199254740993", '.', 9007199254740992.0},
                 {"1e-320", '.', 1e-320},
                 {"-Infinity", '.', -INFINITY},
                 {"1e999999999999", '.', INFINITY}};
    for (size_t i = 0; i < sizeof CASES / sizeof *CASES; i++) {
        kf_numeral number = kf_read_numeral(kf_span_of(CASES[i].text), CASES[i].mark);
        if (!number.valid || number.value != CASES[i].value)
            fail_msg("%s gave %.17g", CASES[i].text, number.value);
    }
}

static void test_other_text_is_no_numeral(void **state) {
    (void)state;
    static const char *const CASES[] = {"",      "-",     ".",   "e5",       "1e",   "12,5O",
                                        "1,23",  "0,123", "1 2", "1.2.3",    "0x1A", "(1",
                                        "12 kg", "--1",   "-1-", "1234,567", "$",    "information"};
    for (size_t i = 0; i < sizeof CASES / sizeof *CASES; i++)
        if (kf_read_numeral(kf_span_of(CASES[i]), '.').valid)
            fail_msg("%s was read as a number", CASES[i]);
}

static void assert_plainness(kf_plainness expected, const char *const *texts) {
    for (; *texts; texts++) {
        double value;
        if (kf_plain_number(*texts, strlen(*texts), &value) != expected ||
            (expected == KF_NOT_PLAIN ? !isnan(value) : value != strtod(*texts, NULL)))
            fail_msg("%s gave %.17g", *texts, value);
    }
}

static void test_only_what_can_be_no_label_is_plain(void **state) {
    (void)state;
    assert_plainness(KF_PLAIN_NO_POINT,
                     (const char *[]){"0", "-12", "1e-3", "12E+3", "123456789012345", NULL});
    assert_plainness(KF_PLAIN_POINT, (const char *[]){"0.123", "-1.5e3", "1234.567", "1.234e1",
                                                      "0.30000000000000004", NULL});
    assert_plainness(KF_PLAIN_AMBIGUOUS, (const char *[]){"1.234", "-123.000", NULL});
    assert_plainness(KF_NOT_PLAIN, (const char *[]){"", "-", "+1", ".5", "5.", "5.e+1", "007",
                                                    "12E3", "1.5e", "1.0e999", "inf", "1,234", "$1",
                                                    "1%", "1-", " 1", "1234567890123456", NULL});
}

static void test_numerals_round_as_strtod_does(void **state) {
    (void)state;
    kf_random random = {1};
    for (int i = 0; i < 50000; i++) {
        char text[128];
        double value =
            kf_random_normal(&random) * pow(10, (double)kf_random_below(&random, 60) - 30);
        int digits = (int)kf_random_below(&random, 22);
        snprintf(text, sizeof text, i % 2 ? "%.*f" : "%.*e", digits, value);
        if (kf_read_numeral(kf_span_of(text), '.').value != strtod(text, NULL))
            fail_msg("%s is rounded wrongly", text);
    }
}

static void test_dates_have_their_seconds(void **state) {
    (void)state;
    enum { MARCH_5 = 1709596800, HALF_PAST_SIX = 66600 };
    static const struct {
        const char *text;
        double seconds;
    } CASES[] = {{"2024-03-05", MARCH_5},
                 {"2024/3/5", MARCH_5},
                 {"5 March 2024", MARCH_5},
                 {"05-Mar-24", MARCH_5},
                 {"Tue, Mar 5th, 2024", MARCH_5},
                 {"2024-03", MARCH_5 - 4 * 86400},
                 {"2024-03-05T18:30:00.25Z", MARCH_5 + HALF_PAST_SIX + 0.25},
                 {"2024-03-05 18:30:00+05:30", MARCH_5 + HALF_PAST_SIX},
                 {"March 5, 2024 6:30 PM", MARCH_5 + HALF_PAST_SIX},
                 {"2024-03-05 12:00 am", MARCH_5},
                 {"20240305T183000Z", MARCH_5 + HALF_PAST_SIX},
                 {"2024-03-05t18:30:00.0000000000z", MARCH_5 + HALF_PAST_SIX},
                 {"2024-03-05T18,5-03", MARCH_5 + HALF_PAST_SIX},
                 {"2024-03-05T18:30+01:00[Europe/Paris]", MARCH_5 + HALF_PAST_SIX},
                 {"2024-065T1830", MARCH_5 + HALF_PAST_SIX},
                 {"2024-W10-2", MARCH_5},
                 {"2024W10", MARCH_5 - 86400},
                 {"1970-W01-1", -3 * 86400},
                 {"1969-12-31", -86400}};
    for (size_t i = 0; i < sizeof CASES / sizeof *CASES; i++) {
        kf_date date = kf_read_date(kf_span_of(CASES[i].text));
        if (date.day_first != CASES[i].seconds || date.month_first != CASES[i].seconds)
            fail_msg("%s gave %.17g", CASES[i].text, date.day_first);
    }
    assert_true(kf_read_date(kf_span_of("05.03.2024")).day_first == MARCH_5);
    assert_true(kf_read_date(kf_span_of("3/5/24")).month_first == MARCH_5);
    assert_int_equal(kf_read_date(kf_span_of("2024-03-05 18:30 -0330")).offset, -12600);
    assert_false(kf_read_date(kf_span_of("2024-03-05 18:30")).has_offset);
    assert_true(kf_read_clock(kf_span_of("18.30.00")) == HALF_PAST_SIX);
}

static void test_other_text_is_no_date(void **state) {
    (void)state;
    static const char *const CASES[] = {
        "2023-02-29", "1900-02-29",  "13/13/2024",  "1.2.10",           "2024",          "May",
        "10-20",      "2024-03-05x", "1/2-2024",    "2024-03-05 25:00", "1 2 2024",      "20240305",
        "2024-065",   "2024-W53-1",  "2023-366T00", "2024-03-05T1",     "2024-03-05T18:"};
    for (size_t i = 0; i < sizeof CASES / sizeof *CASES; i++) {
        kf_date date = kf_read_date(kf_span_of(CASES[i]));
        if (!isnan(date.day_first) || !isnan(date.month_first))
            fail_msg("%s was read as a date", CASES[i]);
    }
}

static void test_the_calendar_agrees_with_gmtime(void **state) {
    (void)state;
    for (time_t seconds = -12000000000; seconds < 12000000000; seconds += 1000003) {
        const struct tm *known = gmtime(&seconds);
        if (!known) /* Windows knows nothing before 1970 */
            continue;
        struct tm parts = *known;
        char expected[40], text[40];
        double features[KF_DATE_FEATURES];
        strftime(expected, sizeof expected, "%Y-%m-%d %H:%M:%S", &parts);
        kf_format_date((double)seconds, text, sizeof text);
        kf_date_features((double)seconds, features);
        assert_memory_equal(text, expected, strlen(text));
        assert_true(kf_read_date(kf_span_of(expected)).day_first == (double)seconds);
        assert_int_equal(features[KF_DATE_MONTH], parts.tm_mon + 1);
        assert_int_equal(features[KF_DATE_WEEKDAY], (parts.tm_wday + 6) % 7);
        assert_int_equal(features[KF_DATE_HOUR], parts.tm_hour);
    }
}

static void assert_label(kf_entry cell, const char *expected) {
    kf_label_room room;
    assert_string_equal(kf_excerpt_of(kf_entry_label(&cell, &(kf_spelling){0}, &room)).text,
                        expected);
}

static void test_a_number_has_one_label(void **state) {
    (void)state;
    static const char *const CASES[][2] = {
        {" 12.0 ", "12"},
        {"+12", "12"},
        {"1.2e1", "12"},
        {"-0.0", "0"},
        {"-0", "0"},
        {"2.50", "2.5"},
        {"007", "007"},
        {"12E3", "12E3"},
        {"12%", "12%"},
        {"N/A", ""},
        {"None", "None"},
        {"Na", "Na"},
        {"12345678901234567890123.0", "12345678901234567890123"}};
    kf_spelling plain = {0};
    for (size_t i = 0; i < sizeof CASES / sizeof *CASES; i++)
        assert_label(kf_entry_of_text(CASES[i][0], &plain), CASES[i][1]);
    assert_label(kf_entry_of_number(12, KF_FLOAT64, &plain), "12");
    assert_label(kf_entry_of_number(0.1F, KF_FLOAT32, &plain), "0.1");
    assert_label((kf_entry){.type = KF_INT64, .integer = INT64_MIN}, "-9223372036854775808");
}

static void test_labels_match_as_people_mean_them(void **state) {
    (void)state;
    static const char *const SAME[][2] = {{"Yes", "yes"},
                                          {"No", "NO"},
                                          {"ZÜRICH", "Zürich"},
                                          {"Москва", "МОСКВА"},
                                          {"New  York", "new\u00A0york"},
                                          {"007", "7"},
                                          {"3.10", "3.1"},
                                          {"(0, 1]", "(0.0, 1.0]"},
                                          {"Ｂｅｒｎ", "bern"},
                                          {"2024-03-05 00:00:00", "2024-03-05"},
                                          {"True", "1"}};
    static const char *const APART[][2] = {{"a", "A"}, {"AA", "Aa"}, {"1", "10"}, {"a b", "ab"}};
    kf_arena arena = {0};
    for (size_t i = 0; i < sizeof SAME / sizeof *SAME; i++) {
        kf_dictionary labels = {0};
        kf_dictionary_add(&labels, kf_span_of(SAME[i][0]), KF_MATCH_LABEL, &arena);
        assert_int_equal(kf_dictionary_find(&labels, kf_span_of(SAME[i][1]), KF_MATCH_LABEL), 0);
    }
    for (size_t i = 0; i < sizeof APART / sizeof *APART; i++) {
        kf_dictionary labels = {0};
        for (size_t k = 0; k < 2; k++)
            assert_int_equal(
                kf_dictionary_add(&labels, kf_span_of(APART[i][k]), KF_MATCH_LABEL, &arena), k);
    }
    kf_arena_free(&arena);
}

static void test_natural_order(void **state) {
    (void)state;
    static const char *const ORDER[] = {"-10",   "-2",     "0.5",    "2",      "10",
                                        "apple", "Banana", "week 2", "week 10"};
    for (int i = 0; i < (int)(sizeof ORDER / sizeof *ORDER); i++)
        for (int k = 0; k < (int)(sizeof ORDER / sizeof *ORDER); k++)
            assert_int_equal(kf_compare_naturally(ORDER[i], ORDER[k]) < 0, i < k);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_numerals_have_their_values),
        cmocka_unit_test(test_other_text_is_no_numeral),
        cmocka_unit_test(test_only_what_can_be_no_label_is_plain),
        cmocka_unit_test(test_numerals_round_as_strtod_does),
        cmocka_unit_test(test_dates_have_their_seconds),
        cmocka_unit_test(test_other_text_is_no_date),
        cmocka_unit_test(test_the_calendar_agrees_with_gmtime),
        cmocka_unit_test(test_a_number_has_one_label),
        cmocka_unit_test(test_labels_match_as_people_mean_them),
        cmocka_unit_test(test_natural_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
