/* Which values a number can have, as far as all rows so far have shown. A cluster's mean and
 * deviation do not tell, and rows drawn from those alone would teach the networks a table that does
 * not exist. */
#ifndef KF_MEMORY_DOMAIN_H
#define KF_MEMORY_DOMAIN_H

#include "table/rows.h"

/* What has been seen in a feature. So two domains join by "or". */
typedef enum {
    KF_SEEN_FRACTION = 1,
    KF_SEEN_NEGATIVE = 2,
    KF_SEEN_ABOVE_ONE = 4,
    KF_SEEN_ZEROS = 8, /* in a fair share of some batch */
    /* It cannot be in one group with the indicators before it: it was 1 beside one of them. */
    KF_SEEN_OVERLAP = 16,
    KF_SEEN_ANYTHING = 31
} kf_seen;

typedef uint8_t kf_domain;

static inline bool kf_is_whole(kf_domain domain) {
    return !(domain & KF_SEEN_FRACTION);
}

static inline bool kf_is_indicator(kf_domain domain) {
    return !(domain & (KF_SEEN_FRACTION | KF_SEEN_NEGATIVE | KF_SEEN_ABOVE_ONE));
}

/* It has a point mass at 0, and no value below. */
static inline bool kf_has_zero_floor(kf_domain domain) {
    return (domain & KF_SEEN_ZEROS) && !(domain & KF_SEEN_NEGATIVE);
}

/* The end of the features from `first` on of which at most one is 1, as in a one-hot code. */
size_t kf_one_hot_end(const kf_domain *domain, size_t first, size_t features);

/* Widens the domains to take in these rows. A category's must be KF_SEEN_ANYTHING. */
void kf_domains_widen(kf_domain *domain, const kf_rows *rows);

#endif
