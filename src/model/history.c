#include "model/history.h"

#include <math.h>
#include <string.h>

const char *kf_event_name(kf_event_kind kind) {
    static const char *const NAMES[] = {"kept", "retrained", "extended", "trained", "merged"};
    return NAMES[kind];
}

bool kf_history_has(const kf_history *history, uint64_t fingerprint) {
    for (size_t i = 0; fingerprint && i < history->fingerprints; i++)
        if (history->fingerprint[i] == fingerprint)
            return true;
    return false;
}

/* Appends to a list that drops its oldest item once it is full. */
static void push(void *items, size_t *count, size_t most, const void *item, size_t size) {
    if (*count == most)
        memmove(items, (char *)items + size, --*count * size);
    memcpy((char *)items + (*count)++ * size, item, size);
}

static void remember(kf_history *history, uint64_t fingerprint) {
    push(history->fingerprint, &history->fingerprints, KF_MOST_FINGERPRINTS, &fingerprint,
         sizeof fingerprint);
}

void kf_history_count_batch(kf_history *history, size_t rows, uint64_t fingerprint) {
    history->rows_seen += rows;
    history->batches_seen++;
    remember(history, fingerprint);
}

void kf_history_absorb(kf_history *history, const kf_history *other) {
    history->rows_seen += other->rows_seen;
    history->batches_seen += other->batches_seen;
    for (size_t i = 0; i < other->fingerprints; i++)
        remember(history, other->fingerprint[i]);
}

void kf_history_forget_since(kf_history *history, const kf_history *earlier) {
    history->rows_seen = earlier->rows_seen;
    history->fingerprints = earlier->fingerprints;
    memcpy(history->fingerprint, earlier->fingerprint, sizeof history->fingerprint);
}

void kf_history_add_event(kf_history *history, kf_event event) {
    event.batch = history->batches_seen;
    push(history->event, &history->events, KF_MOST_EVENTS, &event, sizeof event);
}

void kf_history_write(const kf_history *history, kf_json *json) {
    kf_json_array(json, "history");
    for (const kf_event *event = history->event; event < history->event + history->events;
         event++) {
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

void kf_history_save(const kf_history *history, bool slim, kf_writer *out) {
    kf_write_u64(out, history->rows_seen);
    kf_write_u64(out, history->batches_seen);
    kf_write_u32(out, (uint32_t)history->events);
    for (const kf_event *event = history->event; event < history->event + history->events;
         event++) {
        kf_write_u8(out, (uint8_t)event->kind);
        kf_write_u64(out, event->batch);
        kf_write_u64(out, event->rows);
        kf_write_u64(out, event->networks);
        save_error(out, event->before);
        save_error(out, event->after);
    }
    size_t fingerprints = slim ? 0 : history->fingerprints;
    kf_write_u32(out, (uint32_t)fingerprints);
    kf_write(out, history->fingerprint, fingerprints * sizeof *history->fingerprint);
}

static size_t load_count(kf_reader *in, size_t most) {
    size_t count = kf_read_u32(in);
    return kf_expect(in, count <= most) ? count : 0;
}

void kf_history_load(kf_reader *in, kf_history *history) {
    history->rows_seen = kf_read_u64(in);
    history->batches_seen = kf_read_u64(in);
    history->events = load_count(in, KF_MOST_EVENTS);
    for (kf_event *event = history->event; event < history->event + history->events; event++) {
        uint8_t kind = kf_read_u8(in);
        event->kind = kf_expect(in, kind <= KF_EVENT_MERGED) ? kind : KF_EVENT_KEPT;
        event->batch = kf_read_u64(in);
        event->rows = kf_read_u64(in);
        event->networks = kf_read_u64(in);
        event->before = load_error(in);
        event->after = load_error(in);
    }
    history->fingerprints = load_count(in, KF_MOST_FINGERPRINTS);
    for (size_t i = 0; i < history->fingerprints; i++)
        history->fingerprint[i] = kf_read_u64(in);
}
