#ifndef KF_BASE_SORT_H
#define KF_BASE_SORT_H

#include <stddef.h>

/* Into rising order. There must be no NaN. */
void kf_sort(double *values, size_t count);

#endif
