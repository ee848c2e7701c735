/* Made-up rows that the teacher labels, which hold a student to the teacher where the memory draws
 * few rows or none (Robins 1995). */
#ifndef KF_LEARNERS_BOOST_UPDATE_PSEUDO_ROWS_H
#define KF_LEARNERS_BOOST_UPDATE_PSEUDO_ROWS_H

#include "base/random.h"
#include "net/knots.h"

/* Draws evenly over the knots or the categories, so that a rare category comes up as often as a
 * common one. */
double kf_draw_from_axis(const kf_axis *axis, kf_random *random);

/* Draws each cell by itself. A feature that the grid lacks is missing. */
void kf_draw_from_grid(const kf_grid *grid, size_t features, kf_random *random, double *cells);

/* The features that have categories to choose from, some with a slot. Returns how many. */
size_t kf_find_categorical(const kf_grid *grid, uint32_t *feature);

#endif
