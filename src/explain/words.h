/* The words that moved each row's prediction most. */
#ifndef KF_EXPLAIN_WORDS_H
#define KF_EXPLAIN_WORDS_H

#include "model/model.h"

/* Adds "words" to an open object. `rows` are all those of `table`. */
kf_status kf_write_words(const kf_model *model, const kf_table *table, const kf_rows *rows,
                         kf_arena *scratch, kf_job *job, kf_json *json);

#endif
