/* A model file that is cut short, altered, newer or lying is refused with the reason. */
#include "support/support.h"
#include "support/tampering.h"

/* As small as each learner goes, since every byte is tried. */
static const char TINY[] = "width=2\ndepth=1\nchains=1\nmax_networks=2\nepochs=2\ndual_units=2\n"
                           "learnpp_networks=2\nlearnpp_units=2\n";

typedef struct {
    unsigned char *bytes;
    size_t size;
} file;

static int set_up(void **state) {
    const learner_case *learner = *state;
    sample *data = sample_new(12, learner->classes, 1);
    sample_arrange(data, "acy");
    kf_model *model = trained(data->table, learner->settings, TINY);
    static file made;
    void *bytes;
    assert_ok(kf_model_to_bytes(model, &bytes, &made.size, &last_error));
    made.bytes = bytes;
    kf_model_free(model);
    sample_free(data);
    *state = &made;
    return 0;
}

static int tear_down(void **state) {
    kf_free(((file *)*state)->bytes);
    return 0;
}

static kf_status load(const void *bytes, size_t size) {
    kf_model *model;
    kf_status status = kf_model_from_bytes(bytes, size, &model, &last_error);
    assert_true(status == KF_OK ? predicts_finitely(model) : !model);
    kf_model_free(model);
    return status;
}

static void the_checksum_is_the_usual_crc32(void **state) {
    (void)state;
    assert_int_equal(kf_crc32("123456789", 9), 0xCBF43926);
}

static void every_truncation_is_refused(void **state) {
    const file *whole = *state;
    assert_fails(load(NULL, 0), KF_BAD_MODEL, "empty");
    for (size_t size = 1; size < whole->size; size++) {
        unsigned char *cut = malloc(size);
        assert_non_null(cut);
        memcpy(cut, whole->bytes, size);
        assert_fails(load(cut, size), KF_BAD_MODEL, "truncated");
        repair_envelope(cut, size);
        assert_fails(load(cut, size), KF_BAD_MODEL, "");
        free(cut);
    }
    assert_fails(load(whole->bytes, whole->size + 1), KF_BAD_MODEL, "other bytes follow");
}

static void an_altered_bit_is_refused(void **state) {
    const file *model = *state;
    for (size_t at = 0; at < model->size; at++) {
        model->bytes[at] ^= (unsigned char)(1 << at % 8);
        assert_fails(load(model->bytes, model->size), KF_BAD_MODEL,
                     at < SECTIONS_AT ? "" : "checksum");
        model->bytes[at] ^= (unsigned char)(1 << at % 8);
    }
    assert_fails(load("a,b\n1,2\n", 8), KF_BAD_MODEL, "not a keepfit model");
}

static void a_newer_or_oversized_file_is_refused(void **state) {
    const file *model = *state;
    unsigned char *name = model->bytes;
    for (; memcmp(name, "\nseed=", 6) != 0; name++)
        assert_true(name + 6 < model->bytes + model->size);
    name[1] = 'f';
    repair_envelope(model->bytes, model->size);
    assert_fails(load(model->bytes, model->size), KF_BAD_MODEL,
                 "needs a newer keepfit: there is no setting \"feed\"");
    name[1] = '#';
    repair_envelope(model->bytes, model->size);
    assert_ok(load(model->bytes, model->size));

    model->bytes[LENGTH_AT + 3] = 0x80;
    assert_fails(load(model->bytes, model->size), KF_BAD_MODEL, "the limit is 2 GiB");
    model->bytes[VERSION_AT] = 4;
    assert_fails(load(model->bytes, model->size), KF_BAD_MODEL,
                 "format version 4, which needs a newer keepfit");
}

/* With the checksum right, each size in turn claims to be huge, 0 or one more. A lie must never get
 * as far as an allocation, so the status is never KF_NO_MEMORY. */
static void a_lie_is_refused_or_harmless(void **state) {
    const file *model = *state;
    size_t refused = 0;
    for (size_t at = SECTIONS_AT; at + sizeof(uint32_t) + CHECKSUM_SIZE <= model->size; at++) {
        uint32_t truth;
        memcpy(&truth, model->bytes + at, sizeof truth);
        const uint32_t claims[] = {0x7F7FFFFF, 0, truth + 1};
        for (size_t i = 0; i < 3; i++) {
            memcpy(model->bytes + at, &claims[i], sizeof truth);
            repair_envelope(model->bytes, model->size);
            kf_status status = load(model->bytes, model->size);
            assert_true(status == KF_OK || status == KF_BAD_MODEL);
            refused += status == KF_BAD_MODEL;
        }
        memcpy(model->bytes + at, &truth, sizeof truth);
    }
    assert_true(refused > 100);
}

#define ON_FILE(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(the_checksum_is_the_usual_crc32),
        ON_FILE(every_truncation_is_refused),
        ON_FILE(an_altered_bit_is_refused),
        ON_FILE(a_newer_or_oversized_file_is_refused),
        ON_FILE(a_lie_is_refused_or_harmless),
    };
    return run_for_each_learner(tests, sizeof tests / sizeof *tests);
}
