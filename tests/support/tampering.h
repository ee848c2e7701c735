/* For the tests and the fuzzer of the model loader, neither of which may rely on cmocka here. */
#ifndef KF_TESTS_TAMPERING_H
#define KF_TESTS_TAMPERING_H

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "model/model.h"
#include "store/container.h"

enum { VERSION_AT = 8, LENGTH_AT = 12, SECTIONS_AT = 20, CHECKSUM_SIZE = 4 };

/* Makes the length and the checksum agree with the bytes, so that the loader looks further. */
static inline void repair_envelope(unsigned char *bytes, size_t size) {
    if (size < SECTIONS_AT + CHECKSUM_SIZE)
        return;
    memcpy(bytes + LENGTH_AT, &(uint64_t){size}, sizeof(uint64_t));
    uint32_t checksum = kf_crc32(bytes, size - CHECKSUM_SIZE);
    memcpy(bytes + size - CHECKSUM_SIZE, &checksum, sizeof checksum);
}

/* Whether rows of missing, ordinary and huge values give finite numbers or a clean error. */
static inline bool predicts_finitely(const kf_model *model) {
    const double values[] = {NAN, 0, 1.5, -1e300};
    size_t columns = kf_schema_columns(model->schema);
    size_t outputs = kf_model_outputs(model);
    double *row = calloc(columns + outputs, sizeof *row);
    kf_workspace *workspace = NULL;
    bool finite = row && kf_workspace_new(model, &workspace, NULL) == KF_OK;
    for (size_t i = 0; finite && i < sizeof values / sizeof *values; i++) {
        for (size_t j = 0; j < columns; j++)
            row[j] = values[i];
        kf_predict_row(model, row, NULL, columns, workspace, row + columns, outputs, NULL);
        for (size_t c = 0; c < outputs; c++)
            finite = finite && isfinite(row[columns + c]);
    }
    kf_workspace_free(workspace);
    free(row);
    return finite;
}

#endif
