/* Whatever the bytes, the loader refuses them or gives a model that predicts finite numbers, and
 * that can be described, saved and loaded again. */
#include "support/tampering.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool survives_saving(const kf_model *model) {
    void *bytes = NULL;
    size_t size;
    char *json = NULL;
    kf_model *again = NULL;
    bool survives = kf_model_describe(model, &json, NULL) == KF_OK &&
                    kf_model_to_bytes(model, &bytes, &size, NULL) == KF_OK &&
                    kf_model_from_bytes(bytes, size, &again, NULL) == KF_OK;
    kf_model_free(again);
    kf_free(json);
    kf_free(bytes);
    return survives;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    unsigned char *bytes = size ? malloc(size) : NULL;
    if (!bytes)
        return 0;
    memcpy(bytes, data, size);
    repair_envelope(bytes, size);
    kf_model *model;
    kf_error error = {.size = sizeof error};
    kf_status status = kf_model_from_bytes(bytes, size, &model, &error);
    free(bytes);
    if (status == KF_OK ? !predicts_finitely(model) || !survives_saving(model)
                        : status != KF_BAD_MODEL)
        abort();
    kf_model_free(model);
    return 0;
}
