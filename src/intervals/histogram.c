#include "intervals/histogram.h"

#include <math.h>
#include <string.h>

/* Position p stands for FINEST * sinh((p - MIDDLE) / BINS_PER_E): 30 million at either end. */
enum { BINS = KF_HISTOGRAM_BINS, MIDDLE = BINS / 2, BINS_PER_E = 16 };
static const double FINEST = 0.125, NEGLIGIBLE_WEIGHT = 1e-6;

static double value_at(double position) {
    return FINEST * sinh((position - MIDDLE) / BINS_PER_E);
}

static double position_of(double value) {
    return fmin(fmax(MIDDLE + BINS_PER_E * asinh(value / FINEST), 0), BINS - 0.5);
}

void kf_histogram_add(kf_histogram *histogram, double value, double weight) {
    histogram->weight[(size_t)position_of(value)] += (float)weight;
}

void kf_histogram_absorb(kf_histogram *histogram, const kf_histogram *other, double factor,
                         double share) {
    for (size_t bin = 0; bin < BINS; bin++) {
        double weight = share * other->weight[bin];
        if (weight <= NEGLIGIBLE_WEIGHT)
            continue;
        /* Two bins share it, or else a factor near 1 would move nothing. */
        double start = fmax(0, position_of(factor * value_at((double)bin + 0.5)) - 0.5);
        size_t first = (size_t)fmin(start, BINS - 2);
        histogram->weight[first] += (float)(weight * ((double)first + 1 - start));
        histogram->weight[first + 1] += (float)(weight * (start - (double)first));
    }
}

static double weight_below(const kf_histogram *histogram, size_t end) {
    double sum = 0;
    for (size_t bin = 0; bin < end; bin++)
        sum += histogram->weight[bin];
    return sum;
}

double kf_histogram_weight(const kf_histogram *histogram) {
    return weight_below(histogram, BINS);
}

/* How far from 0 a next value gets with probability `tail`, on the side of `sign`. It is as likely
 * to take any of the n + 1 ranks, so (n + 1) * tail values lie further out, the one at the end
 * counting half. Past the outermost, the tail is taken to be exponential. */
static double reach(const kf_histogram *histogram, int sign, double tail) {
    double ranks = kf_histogram_weight(histogram) + 1;
    double stretch = fmax(1, log(tail) / -log(ranks));
    double beyond = fmax(ranks * tail, 1) - 0.5;
    for (size_t depth = 0; depth < MIDDLE; depth++) {
        double weight = histogram->weight[sign < 0 ? depth : BINS - 1 - depth];
        if (weight >= beyond)
            return -stretch * value_at((double)depth + beyond / weight);
        beyond -= weight;
    }
    return 0;
}

double kf_histogram_negative_share(const kf_histogram *histogram) {
    return (weight_below(histogram, MIDDLE) + 0.5) / (kf_histogram_weight(histogram) + 1);
}

kf_range kf_histogram_range(const kf_histogram *histogram, double level) {
    double negative = kf_histogram_negative_share(histogram);
    /* A side with too few values to take half of the misses leaves the rest to the other. */
    double below = fmin(fmax((1 - level) / 2, negative - level), negative);
    return (kf_range){-reach(histogram, -1, below), reach(histogram, 1, 1 - level - below)};
}

void kf_histogram_save(const kf_histogram *histogram, kf_writer *out) {
    uint32_t first = 0, end = BINS;
    while (first < end && histogram->weight[first] == 0)
        first++;
    while (first < end && histogram->weight[end - 1] == 0)
        end--;
    kf_write_u32(out, first);
    kf_write_u32(out, end - first);
    kf_write(out, histogram->weight + first, (end - first) * sizeof(float));
}

void kf_histogram_load(kf_reader *in, kf_histogram *histogram) {
    size_t first = kf_read_u32(in), count = kf_read_u32(in);
    const void *weights = kf_read(in, count * sizeof(float));
    if (!kf_expect(in, weights && first <= BINS && count <= BINS - first))
        return;
    memcpy(histogram->weight + first, weights, count * sizeof(float));
    for (size_t bin = 0; bin < BINS; bin++)
        kf_expect(in, histogram->weight[bin] >= 0 && histogram->weight[bin] <= 1e15F);
}
