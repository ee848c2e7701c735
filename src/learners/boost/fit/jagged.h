/* Finding the numbers whose neighbouring values mean different things: codes, tariffs, recipes.
 *
 * A smooth curve cannot follow those, and a jagged one fits noise everywhere else. So a feature is
 * jagged only once the residuals prove it. */
#ifndef KF_LEARNERS_BOOST_FIT_JAGGED_H
#define KF_LEARNERS_BOOST_FIT_JAGGED_H

#include "net/fit.h"

/* Marks each feature where the mean residuals of neighbouring knots differ by more than chance.
 * It clears no mark. */
kf_status kf_find_jagged(const kf_fit *fit, double deviations, kf_error *error, bool *jagged);

#endif
