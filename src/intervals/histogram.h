/* The distribution of signed numbers of about unit size, in fixed bins. Bins widen away from 0, so
 * a quantile is right to a few percent at any distance, and histograms can be added. */
#ifndef KF_INTERVALS_HISTOGRAM_H
#define KF_INTERVALS_HISTOGRAM_H

#include "base/bytes.h"

enum { KF_HISTOGRAM_BINS = 640 };

/* Starts as {0}. */
typedef struct {
    float weight[KF_HISTOGRAM_BINS];
} kf_histogram;

void kf_histogram_add(kf_histogram *histogram, double value, double weight);

/* Adds the values of `other` times `factor`, with their weights times `share`. */
void kf_histogram_absorb(kf_histogram *histogram, const kf_histogram *other, double factor,
                         double share);

double kf_histogram_weight(const kf_histogram *histogram);

typedef struct {
    double low, high;
} kf_range;

/* A range that includes 0, and that one more value would fall in with probability `level`. It
 * misses equally often on both sides, if it can. The histogram must not be empty. */
kf_range kf_histogram_range(const kf_histogram *histogram, double level);

/* The chance that one more value is negative. */
double kf_histogram_negative_share(const kf_histogram *histogram);

void kf_histogram_save(const kf_histogram *histogram, kf_writer *out);
void kf_histogram_load(kf_reader *in, kf_histogram *histogram);

#endif
