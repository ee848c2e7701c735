/* The change from one model to another, as a predictor of its own. */
#ifndef KF_EXPLAIN_CHANGE_H
#define KF_EXPLAIN_CHANGE_H

#include "model/model.h"

/* `change` gives the outputs of `model` less those of `earlier`, where a class that `earlier` lacks
 * has probability 0. It reads the features of `schema`, which has the columns of `model` and the
 * categories of both. Both results borrow from the models and from `arena`. */
kf_status kf_change_between(const kf_model *earlier, const kf_model *model, kf_arena *arena,
                            kf_error *error, const kf_schema **schema, kf_predictor *change);

#endif
