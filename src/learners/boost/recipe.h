/* How a table's networks are built and trained. No one recipe suits all tables, so a few of them
 * race. Their knobs are private; the public settings override the few that a user may need. */
#ifndef KF_LEARNERS_BOOST_RECIPE_H
#define KF_LEARNERS_BOOST_RECIPE_H

#include "net/optimizer.h"
#include "settings/settings.h"

typedef struct {
    kf_grid_plan grid;
    size_t depth, units;
    kf_descent descent;
    double dropout;
    size_t steps, batch; /* for one network */
    size_t checks, check_patience;
    bool fit_residuals;

    size_t chains, rounds, round_patience;
    double shrinkage, held_share, stop_error;
} kf_recipe;

/* How many recipes race under these settings. */
size_t kf_recipe_count(const kf_boost_settings *settings);

/* Recipe `index`, sized for this many rows. */
kf_recipe kf_recipe_for(const kf_boost_settings *settings, size_t index, const kf_shape *shape,
                        size_t rows);

#endif
