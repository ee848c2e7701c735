/* A container's quota, as the files of its control groups give it. */
#include <limits.h>

#include "support/support.h"
#include "system/posix.h"

#define GROUPS KF_SOURCE_DIR "/tests/fixtures/cgroups"

static int quota_for(const char *memberships) {
    FILE *file = tmpfile();
    assert_non_null(file);
    fputs(memberships, file);
    fflush(file);
    char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d", fileno(file));
    int quota = kf_processor_quota(path, GROUPS);
    fclose(file);
    return quota;
}

static void test_the_tightest_quota_above_a_group_holds(void **state) {
    (void)state;
    assert_int_equal(quota_for("0::/\n"), INT_MAX);
    assert_int_equal(quota_for("0::/pod\n"), 3);
    assert_int_equal(quota_for("0::/pod/loose\n"), 3);
    assert_int_equal(quota_for("0::/pod/unseen\n"), 3);
}

static void test_version_1_has_a_folder_for_each_controller(void **state) {
    (void)state;
    assert_int_equal(quota_for("3:cpuset:/\nno fields\n"), INT_MAX);
    assert_int_equal(quota_for("2:cpuacct,cpu:/docker/unseen\n0::/pod\n"), 1);
    assert_int_equal(kf_processor_quota(GROUPS "/absent", GROUPS), INT_MAX);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_tightest_quota_above_a_group_holds),
        cmocka_unit_test(test_version_1_has_a_folder_for_each_controller),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
