/* The area under the ROC curve of any number of rows, in constant memory.
 *
 * It is exact up to KF_AUC_POINTS rows. Past that, rows with neighbouring scores are pooled into
 * points that each hold about 1/16,384 of the weight, or more only where scores are equal. */
#ifndef KF_METRICS_AUC_H
#define KF_METRICS_AUC_H

#include "base/json.h"

enum { KF_AUC_POINTS = 65536 };

typedef struct {
    double score, positive, negative;
} kf_auc_point;

/* Starts with room for KF_AUC_POINTS, or for as many rows as will be added if those are fewer. */
typedef struct {
    kf_auc_point *points;
    size_t count;
} kf_auc;

void kf_auc_add(kf_auc *auc, double score, bool positive, double weight);

/* NaN unless both classes occur. It sorts a copy in `scratch`: check that arena. */
double kf_auc_area(const kf_auc *auc, kf_arena *scratch);

/* The mean, over the positives, of the precision among the rows that score as high. NaN without a
 * positive. If `reversed`, the negatives and the low scores take those parts. Check the scratch. */
double kf_average_precision(const kf_auc *auc, bool reversed, kf_arena *scratch);

/* Adds points of the ROC and precision-recall curves to an open array, or none unless both classes
 * occur. */
void kf_auc_write_curve(const kf_auc *auc, bool reversed, kf_json *json);

#endif
