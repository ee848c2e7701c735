#include "base/sort.h"

#include <stdbool.h>
#include <stdlib.h>

/* qsort calls a function for each comparison, and mispredicts half of them. Sorting is a tenth of
 * some fits, so this is a quicksort without either. */

enum { MOST_TO_INSERT = 12, MOST_DEPTH = 64 };

static int compare(const void *a, const void *b) {
    double left = *(const double *)a;
    double right = *(const double *)b;
    return (left > right) - (left < right);
}

static void insertion_sort(double *values, size_t count) {
    for (size_t i = 1; i < count; i++) {
        double value = values[i];
        size_t at = i;
        for (; at > 0 && values[at - 1] > value; at--)
            values[at] = values[at - 1];
        values[at] = value;
    }
}

/* Moves the values that lie below `pivot`, or with `or_equal` not above it, to the front. */
static inline size_t partition(double *values, size_t count, double pivot, bool or_equal) {
    size_t front = 0;
    for (size_t i = 0; i < count; i++) {
        double value = values[i];
        values[i] = values[front];
        values[front] = value;
        front += or_equal ? value <= pivot : value < pivot;
    }
    return front;
}

static void quicksort(double *values, size_t count, size_t depth) { /* NOLINT(misc-no-recursion) */
    for (; count > MOST_TO_INSERT && depth < MOST_DEPTH; depth++) {
        double three[] = {values[count / 4], values[count / 2], values[count - count / 4]};
        insertion_sort(three, 3);
        size_t front = partition(values, count, three[1], false);
        if (front == 0)
            front = partition(values, count, three[1], true); /* which are all equal */
        else
            quicksort(values, front, depth + 1);
        values += front;
        count -= front;
    }
    if (count > MOST_TO_INSERT)
        qsort(values, count, sizeof *values, compare);
    else
        insertion_sort(values, count);
}

void kf_sort(double *values, size_t count) {
    quicksort(values, count, 0);
}
