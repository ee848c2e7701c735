#include "memory/domain.h"

#include <math.h>

#include "base/sizes.h"

/* Zeros are a point mass from one row in so many on. */
enum { ROWS_PER_ZERO = 10 };

enum { COLUMNS_AT_ONCE = 16 };

size_t kf_one_hot_end(const kf_domain *domain, size_t first, size_t features) {
    size_t end = first + 1;
    while (kf_is_indicator(domain[first]) && end < features && kf_is_indicator(domain[end]) &&
           !(domain[end] & KF_SEEN_OVERLAP))
        end++;
    return end;
}

static bool overlaps(const kf_rows *rows, size_t first, size_t feature) {
    for (size_t i = 0; i < rows->count; i++)
        for (size_t j = first; kf_cell(rows, i, feature) == 1 && j < feature; j++)
            if (kf_cell(rows, i, j) == 1)
                return true;
    return false;
}

/* A few columns at a time, which share their cache lines in a matrix that lies row after row. */
static void widen_columns(kf_domain *domain, const kf_rows *rows, size_t first, size_t count) {
    size_t zeros[COLUMNS_AT_ONCE] = {0};
    unsigned seen[COLUMNS_AT_ONCE] = {0};
    for (size_t i = 0; i < rows->count; i++)
        for (size_t j = 0; j < count; j++) {
            double value = kf_cell(rows, i, first + j);
            seen[j] |= (value > floor(value) ? KF_SEEN_FRACTION : 0U) |
                       (value < 0 ? KF_SEEN_NEGATIVE : 0U) | (value > 1 ? KF_SEEN_ABOVE_ONE : 0U);
            zeros[j] += value == 0;
        }
    for (size_t j = 0; j < count; j++)
        domain[first + j] |=
            (kf_domain)(seen[j] |
                        (zeros[j] > 1 + rows->count / ROWS_PER_ZERO ? KF_SEEN_ZEROS : 0U));
}

void kf_domains_widen(kf_domain *domain, const kf_rows *rows) {
    for (size_t first = 0; first < rows->features; first += COLUMNS_AT_ONCE)
        widen_columns(domain, rows, first, kf_least(COLUMNS_AT_ONCE, rows->features - first));
    for (size_t j = 0, first = 0; j < rows->features; j++) {
        if (j == 0 || !kf_is_indicator(domain[j - 1]) || !kf_is_indicator(domain[j]) ||
            (domain[j] & KF_SEEN_OVERLAP) || overlaps(rows, first, j)) {
            domain[j] |= KF_SEEN_OVERLAP;
            first = j;
        }
    }
}
