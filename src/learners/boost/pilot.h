/* Finding a table's style with a few single networks, before boosting starts. */
#ifndef KF_LEARNERS_BOOST_PILOT_H
#define KF_LEARNERS_BOOST_PILOT_H

#include "learners/boost/course.h"
#include "learners/boost/recipe.h"

/* `style->jagged` must have room for every feature. Marks that it holds already stay, unless a
 * trial does better with none. Without real rows, its bend stays. Any emphasis is allocated in
 * `arena`. */
kf_status kf_find_style(const kf_boost_settings *settings, const kf_course *course, kf_arena *arena,
                        kf_job *job, kf_style *style);

#endif
