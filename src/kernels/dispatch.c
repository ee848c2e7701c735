#include <stdlib.h>
#include <string.h>

#include "kernels/kernels.h"

/* A processor that runs one of these runs those before it. */
static const kf_kernels SETS[] = {
    {"plain", &kf_batch_plain, &kf_online_plain},
    {"baseline", &kf_batch_baseline, &kf_online_baseline},
#ifdef __x86_64__
    {"avx2", &kf_batch_avx2, &kf_online_avx2},
    {"avx512", &kf_batch_avx512, &kf_online_avx512},
#endif
};

static size_t runnable_sets(void) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return __builtin_cpu_supports("avx512f") ? 4 : 3;
#endif
    return 2;
}

const kf_kernels *kf_kernels_at(size_t index) {
    return index < runnable_sets() ? &SETS[index] : NULL;
}

kf_status kf_kernels_choose(const kf_kernels **kernels, kf_error *error) {
    const kf_kernels *best = &SETS[runnable_sets() - 1];
    const char *forced = getenv("KEEPFIT_KERNELS");
    *kernels = best;
    if (!forced || !*forced)
        return KF_OK;
    for (const kf_kernels *set = SETS; set <= best; set++)
        if (strcmp(set->name, forced) == 0) {
            *kernels = set;
            return KF_OK;
        }
    return kf_fail(error, KF_BAD_ARGUMENT,
                   "KEEPFIT_KERNELS is \"%s\", but of plain, baseline, avx2 and avx512 this "
                   "processor runs those up to %s",
                   forced, best->name);
}
