/* Taking in a table of events that is to be learned. The steps come in order. */
#ifndef KF_HISTORY_INTAKE_H
#define KF_HISTORY_INTAKE_H

#include "history/walk.h"

typedef struct {
    kf_walk walk;
    bool classifies, is_first;
    uint64_t *id;      /* of each row of the table: its key, or else a hash of its cells */
    const bool *keyed; /* whether it has a key */
    double *predicted; /* of each: what was predicted when it was observed before, or NaN */
    kf_rows waiting;   /* those that were observed now and are not learned */
    size_t observed, early;
} kf_intake;

/* Moves the present on, and narrows `rows` to those whose labels are final. `keys` may be NULL. */
kf_status kf_intake_start(kf_events *events, kf_arena *arena, const kf_schema *schema,
                          const kf_table *table, const kf_key *keys, kf_arena *scratch, kf_job *job,
                          kf_rows *rows, kf_intake *intake);

/* Observes the table's rows but the `known`, and gives `rows`, which are to be learned, their
 * inputs. `former` is NULL, or has for each row of the table the label that it corrects, or NaN. */
kf_status kf_intake_observe(kf_intake *intake, const bool *known, const double *former, kf_job *job,
                            kf_rows *rows);

/* For each of `rows`, the first of its stretch of time. An entity's rows come in bursts, so a row
 * that is held back alone would be given away by its neighbours. NULL if the scratch fails. */
const uint32_t *kf_intake_stretches(const kf_intake *intake, const kf_rows *rows);

/* Notes the last output for each of the waiting rows. Check the events' arena afterwards. */
void kf_intake_note(kf_intake *intake, const double *predictions, size_t outputs);

#endif
