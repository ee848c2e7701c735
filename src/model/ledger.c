#include "model/ledger.h"

#include <math.h>
#include <string.h>

/* The error on fewer rows says too much of each. */
enum { FEWEST_PUBLIC_ROWS = 5 };

const char *kf_event_name(kf_event_kind kind) {
    static const char *const NAMES[] = {"kept", "retrained", "extended", "trained", "merged"};
    return NAMES[kind];
}

bool kf_ledger_has(const kf_ledger *ledger, uint64_t fingerprint) {
    for (size_t i = 0; fingerprint && i < ledger->fingerprints; i++)
        if (ledger->fingerprint[i] == fingerprint)
            return true;
    return false;
}

/* Appends to a list that drops its oldest item once it is full. */
static void push(void *items, size_t *count, size_t most, const void *item, size_t size) {
    if (*count == most)
        memmove(items, (char *)items + size, --*count * size);
    memcpy((char *)items + (*count)++ * size, item, size);
}

static void remember(kf_ledger *ledger, uint64_t fingerprint) {
    push(ledger->fingerprint, &ledger->fingerprints, KF_MOST_FINGERPRINTS, &fingerprint,
         sizeof fingerprint);
}

void kf_ledger_count_batch(kf_ledger *ledger, size_t rows, uint64_t fingerprint) {
    ledger->rows_seen += rows;
    ledger->batches_seen++;
    remember(ledger, fingerprint);
}

void kf_ledger_absorb(kf_ledger *ledger, const kf_ledger *other) {
    ledger->rows_seen += other->rows_seen;
    ledger->batches_seen += other->batches_seen;
    for (size_t i = 0; i < other->fingerprints; i++)
        remember(ledger, other->fingerprint[i]);
}

void kf_ledger_add_event(kf_ledger *ledger, kf_event event) {
    event.batch = ledger->batches_seen;
    push(ledger->event, &ledger->events, KF_MOST_EVENTS, &event, sizeof event);
}

void kf_ledger_write(const kf_ledger *ledger, kf_json *json) {
    kf_json_array(json, "history");
    for (const kf_event *event = ledger->event; event < ledger->event + ledger->events; event++) {
        kf_json_object(json, NULL);
        kf_json_number(json, "batch", (double)event->batch);
        kf_json_text(json, "action", kf_event_name(event->kind));
        kf_json_number(json, "rows", (double)event->rows);
        kf_json_number(json, "before", event->before);
        kf_json_number(json, "after", event->after);
        kf_json_number(json, "networks", (double)event->networks);
        kf_json_end_object(json);
    }
    kf_json_end_array(json);
}

/* A file holds only finite numbers, so -1 stands for an error that is not known. */
static void save_error(kf_writer *out, double error) {
    kf_write_f64(out, isfinite(error) ? error : -1);
}

static double load_error(kf_reader *in) {
    double error = kf_read_f64(in);
    return error == -1 ? NAN : error;
}

void kf_ledger_save(const kf_ledger *ledger, bool slim, kf_writer *out) {
    kf_write_u64(out, ledger->rows_seen);
    kf_write_u64(out, ledger->batches_seen);
    kf_write_u32(out, (uint32_t)ledger->events);
    for (const kf_event *event = ledger->event; event < ledger->event + ledger->events; event++) {
        kf_write_u8(out, (uint8_t)event->kind);
        kf_write_u64(out, event->batch);
        kf_write_u64(out, event->rows);
        kf_write_u64(out, event->networks);
        bool is_private = slim && event->rows < FEWEST_PUBLIC_ROWS;
        save_error(out, is_private ? NAN : event->before);
        save_error(out, is_private ? NAN : event->after);
    }
    size_t fingerprints = slim ? 0 : ledger->fingerprints;
    kf_write_u32(out, (uint32_t)fingerprints);
    kf_write(out, ledger->fingerprint, fingerprints * sizeof *ledger->fingerprint);
}

static size_t load_count(kf_reader *in, size_t most) {
    size_t count = kf_read_u32(in);
    return kf_expect(in, count <= most) ? count : 0;
}

void kf_ledger_load(kf_reader *in, kf_ledger *ledger) {
    ledger->rows_seen = kf_read_u64(in);
    ledger->batches_seen = kf_read_u64(in);
    ledger->events = load_count(in, KF_MOST_EVENTS);
    for (kf_event *event = ledger->event; event < ledger->event + ledger->events; event++) {
        uint8_t kind = kf_read_u8(in);
        event->kind = kf_expect(in, kind <= KF_EVENT_MERGED) ? kind : KF_EVENT_KEPT;
        event->batch = kf_read_u64(in);
        event->rows = kf_read_u64(in);
        event->networks = kf_read_u64(in);
        event->before = load_error(in);
        event->after = load_error(in);
    }
    ledger->fingerprints = load_count(in, KF_MOST_FINGERPRINTS);
    for (size_t i = 0; i < ledger->fingerprints; i++)
        ledger->fingerprint[i] = kf_read_u64(in);
}
