#include <stdlib.h>

#include "keepfit.h"

const char *kf_version(void) {
    return KF_VERSION;
}

void kf_free(void *text_or_bytes) {
    free(text_or_bytes);
}
