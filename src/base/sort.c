#include "base/sort.h"

#include <stdlib.h>

static int compare(const void *a, const void *b) {
    double left = *(const double *)a;
    double right = *(const double *)b;
    return (left > right) - (left < right);
}

void kf_sort(double *values, size_t count) {
    qsort(values, count, sizeof *values, compare);
}
