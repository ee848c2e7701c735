#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <math.h>
#include <stdlib.h>

#include "figures.h"
#include "text.h"

static void expect_and_free(char *text, const char *expected) {
    assert_string_equal(text, expected);
    free(text);
}

static void whole_numbers_are_grouped(void **state) {
    (void)state;
    assert_string_equal(whole(0).text, "0");
    assert_string_equal(whole(999).text, "999");
    assert_string_equal(whole(-123456).text, "-123,456");
    assert_string_equal(whole(999999999999999).text, "999,999,999,999,999");
    assert_string_equal(whole(1e300).text, "1e+300");
    assert_string_equal(counted(1, "row", "rows").text, "1 row");
}

static void errors_keep_four_digits(void **state) {
    (void)state;
    assert_string_equal(rounded(0.5).text, "0.5000");
    assert_string_equal(rounded(999.94).text, "999.9");
    assert_string_equal(rounded(999.96).text, "1,000");
    assert_string_equal(rounded(1e-30).text, "1.000e-30");
    assert_string_equal(rounded(NAN).text, "-");
    assert_string_equal(metric_value("error_rate", 0.123).text, "12.3%");
    assert_string_equal(metric_value("accuracy", 0.9996).text, "99.96%");
}

static void what_would_steer_a_terminal_is_escaped(void **state) {
    (void)state;
    expect_and_free(visible_text("a\tb\033[0m\177"), "a\\x09b\\x1b[0m\\x7f");
    expect_and_free(visible_text("\xC2\x9B\xE2\x80\xA8"), "\\u009b\\u2028");
    expect_and_free(visible_text("caf\xE9 \xE2\x82"), "caf\\xe9 \\xe2\\x82");
    expect_and_free(visible_text("café 東京"), "café 東京");
    assert_int_equal(text_width("café 東京"), 9);
}

static void a_shell_reads_a_word_back(void **state) {
    (void)state;
    expect_and_free(shell_word("day_first"), "day_first");
    expect_and_free(shell_word(""), "''");
    expect_and_free(shell_word("$5 'each'"), "'$5 '\\''each'\\'''");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(whole_numbers_are_grouped),
        cmocka_unit_test(errors_keep_four_digits),
        cmocka_unit_test(what_would_steer_a_terminal_is_escaped),
        cmocka_unit_test(a_shell_reads_a_word_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
