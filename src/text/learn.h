/* Teaching a lexicon a batch, and scoring each row without it. */
#ifndef KF_TEXT_LEARN_H
#define KF_TEXT_LEARN_H

#include "base/job.h"
#include "table/rows.h"
#include "text/lexicon.h"

typedef struct {
    const kf_rows *rows; /* for their targets and weights */
    const kf_span *text; /* of each row */
    size_t classes;
    bool
        are_labels; /* so that rows with one text are copies only if their features are equal too */
    uint64_t seed;
    double *scores; /* [entries][outputs]; those of rows without words are left as they are */
} kf_text_batch;

/* Makes a lexicon that has learned the batch after `old`, which may be NULL. */
kf_status kf_lexicon_learn(const kf_lexicon *old, const kf_text_batch *batch, kf_arena *arena,
                           kf_job *job, kf_lexicon **learned);

#endif
