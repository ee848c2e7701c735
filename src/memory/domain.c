#include "memory/domain.h"

#include <math.h>

/* Zeros are a point mass from one row in so many on. */
enum { ROWS_PER_ZERO = 10 };

static kf_domain domain_of(const kf_rows *rows, size_t feature) {
    unsigned seen = 0;
    size_t zeros = 0;
    for (size_t i = 0; i < rows->count; i++) {
        double value = kf_cell(rows, i, feature);
        seen |= (value > floor(value) ? KF_SEEN_FRACTION : 0U) |
                (value < 0 ? KF_SEEN_NEGATIVE : 0U) | (value > 1 ? KF_SEEN_ABOVE_ONE : 0U);
        zeros += value == 0;
    }
    return (kf_domain)(seen | (zeros > 1 + rows->count / ROWS_PER_ZERO ? KF_SEEN_ZEROS : 0U));
}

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

void kf_domains_widen(kf_domain *domain, const kf_rows *rows) {
    for (size_t j = 0, first = 0; j < rows->features; j++) {
        if (domain[j] != KF_SEEN_ANYTHING)
            domain[j] |= domain_of(rows, j);
        if (j == 0 || !kf_is_indicator(domain[j - 1]) || !kf_is_indicator(domain[j]) ||
            (domain[j] & KF_SEEN_OVERLAP) || overlaps(rows, first, j)) {
            domain[j] |= KF_SEEN_OVERLAP;
            first = j;
        }
    }
}
