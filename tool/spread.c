#include "spread.h"

#include <stdlib.h>

kf_spread spread_from(const arguments *args) {
    kf_spread spread = {.size = sizeof spread};
    spread.levels = option_numbers(args, "interval", 0, 1, &spread.level_count);
    spread.quantiles = option_numbers(args, "quantile", 0, 1, &spread.quantile_count);
    return spread;
}

void spread_free(kf_spread *spread) {
    free((void *)spread->levels);
    free((void *)spread->quantiles);
}

size_t spread_columns(const kf_spread *spread) {
    return 2 * spread->level_count + spread->quantile_count;
}

void name_spread_columns(const kf_spread *spread, records *out) {
    for (size_t k = 0; k < 2 * spread->level_count; k++) {
        const char *end = k % 2 ? "upper" : "lower";
        if (spread->level_count == 1)
            records_column(out, NUMBERS, "%s", end);
        else
            records_column(out, NUMBERS, "%s_%.15g", end, spread->levels[k / 2]);
    }
    for (size_t k = 0; k < spread->quantile_count; k++)
        records_column(out, NUMBERS, "q_%.15g", spread->quantiles[k]);
}
