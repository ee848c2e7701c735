/* What a model has been through: its last events, and fingerprints of its last batches. */
#ifndef KF_MODEL_LEDGER_H
#define KF_MODEL_LEDGER_H

#include "schema/schema.h"

enum { KF_MOST_EVENTS = 100, KF_MOST_FINGERPRINTS = 1000 };

/* The first three are those of kf_action. */
typedef enum {
    KF_EVENT_KEPT,
    KF_EVENT_RETRAINED,
    KF_EVENT_EXTENDED,
    KF_EVENT_TRAINED,
    KF_EVENT_MERGED
} kf_event_kind;

typedef struct {
    kf_event_kind kind;
    uint64_t batch, rows, networks;
    double before, after; /* errors, or NaN */
} kf_event;

/* Starts as {0}. Both lists have their oldest entry first. */
typedef struct {
    uint64_t rows_seen, batches_seen;
    size_t events, fingerprints;
    kf_event event[KF_MOST_EVENTS];
    uint64_t fingerprint[KF_MOST_FINGERPRINTS];
} kf_ledger;

const char *kf_event_name(kf_event_kind kind);

/* Always false for 0. */
bool kf_ledger_has(const kf_ledger *ledger, uint64_t fingerprint);

void kf_ledger_count_batch(kf_ledger *ledger, size_t rows, uint64_t fingerprint);

/* Counts every batch of `other`, but takes none of its events. */
void kf_ledger_absorb(kf_ledger *ledger, const kf_ledger *other);

/* Fills in `batch`. */
void kf_ledger_add_event(kf_ledger *ledger, kf_event event);

/* Adds "history" to an open object. */
void kf_ledger_write(const kf_ledger *ledger, kf_json *json);

void kf_ledger_save(const kf_ledger *ledger, bool slim, kf_writer *out);
void kf_ledger_load(kf_reader *in, kf_ledger *ledger);

#endif
