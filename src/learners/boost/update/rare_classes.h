/* A network seldom meets the few rehearsed rows of a rare class, and would know it less well after
 * each update. More rows from its region hold it. They have the teacher's labels, so they make the
 * class no more likely than it was. */
#ifndef KF_LEARNERS_BOOST_UPDATE_RARE_CLASSES_H
#define KF_LEARNERS_BOOST_UPDATE_RARE_CLASSES_H

#include "memory/memory.h"

typedef struct {
    size_t classes, count;
    size_t *rows_of; /* [classes] */
} kf_rare_rows;

/* The rows that each class lacks of a least share of `drawn`. Check the arena afterwards. */
kf_rare_rows kf_plan_rare_rows(const kf_drawn *drawn, size_t classes, kf_arena *arena);

void kf_draw_rare_rows(const kf_rare_rows *plan, const kf_memory *memory, const kf_grid *grid,
                       kf_random *random, double *cells);

/* Only what the teacher knows of a class is worth holding, so each weight is multiplied by the
 * probability that it has `predicted` for the row's class. */
void kf_weigh_rare_rows(const kf_rare_rows *plan, const double *predicted, double *weight);

#endif
