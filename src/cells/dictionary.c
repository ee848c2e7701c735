#include "cells/dictionary.h"

enum { FIRST_CAPACITY = 8, FIRST_POOL_BYTES = 64 };

struct kf_slot {
    uint32_t hash;
    uint32_t entry; /* from 1; 0 in a free slot */
};

static bool is_exactly(const char *entry, kf_span text) {
    return strncmp(entry, text.start, text.length) == 0 && entry[text.length] == '\0';
}

typedef struct {
    size_t exact, alike; /* indices, or KF_NOT_FOUND */
    size_t alike_count;
} candidates;

/* Texts that are alike share a hash, so one run of slots holds every candidate. */
static inline candidates look_up(const kf_dictionary *dictionary, kf_span text, uint32_t hash,
                                 bool stops_at_exact) {
    candidates found = {KF_NOT_FOUND, KF_NOT_FOUND, 0};
    if (dictionary->count == 0)
        return found;
    size_t mask = 2 * dictionary->capacity - 1;
    for (size_t at = hash & mask; dictionary->slots[at].entry; at = (at + 1) & mask) {
        if (dictionary->slots[at].hash != hash)
            continue;
        size_t index = dictionary->slots[at].entry - 1;
        if (is_exactly(dictionary->text[index], text)) {
            found.exact = index;
            if (stops_at_exact)
                break;
        } else if (kf_alike(kf_span_of(dictionary->text[index]), text)) {
            found.alike = index;
            found.alike_count++;
        }
    }
    return found;
}

static size_t find_hashed(const kf_dictionary *dictionary, kf_span text, uint32_t hash,
                          kf_match match) {
    candidates found = look_up(dictionary, text, hash, true);
    if (found.exact != KF_NOT_FOUND || found.alike_count != 1 || match == KF_MATCH_EXACT)
        return found.exact;
    bool stays_apart = (match != KF_MATCH_ALIKE && kf_is_short_code(text)) ||
                       (match == KF_MATCH_WRITTEN && kf_is_fraction(text));
    return stays_apart ? KF_NOT_FOUND : found.alike;
}

kf_match kf_dictionary_match_for(const kf_dictionary *labels, kf_span label) {
    bool has_twin = look_up(labels, label, (uint32_t)kf_hash_alike(label), false).alike_count > 0;
    return has_twin ? KF_MATCH_EXACT : KF_MATCH_LABEL;
}

size_t kf_dictionary_find(const kf_dictionary *dictionary, kf_span text, kf_match match) {
    return find_hashed(dictionary, text, (uint32_t)kf_hash_alike(text), match);
}

static void place(struct kf_slot *slots, size_t capacity, struct kf_slot slot) {
    size_t mask = 2 * capacity - 1, at = slot.hash & mask;
    while (slots[at].entry)
        at = (at + 1) & mask;
    slots[at] = slot;
}

static bool grow(kf_dictionary *dictionary, kf_arena *arena) {
    size_t capacity = dictionary->capacity ? 2 * dictionary->capacity : FIRST_CAPACITY;
    const char **text = KF_NEW(arena, const char *, capacity);
    struct kf_slot *slots = KF_NEW(arena, struct kf_slot, 2 * capacity);
    if (!text || !slots)
        return false;
    for (size_t i = 0; i < dictionary->count; i++)
        text[i] = dictionary->text[i];
    for (size_t i = 0; i < 2 * dictionary->capacity; i++)
        if (dictionary->slots[i].entry)
            place(slots, capacity, dictionary->slots[i]);
    dictionary->text = text;
    dictionary->slots = slots;
    dictionary->capacity = capacity;
    return true;
}

static const char *keep_text(kf_dictionary *dictionary, kf_span text, kf_arena *arena) {
    if (text.length >= dictionary->pool_left) {
        size_t size = 2 * dictionary->pool_size + text.length + FIRST_POOL_BYTES;
        char *pool = KF_NEW(arena, char, size);
        if (!pool)
            return NULL;
        dictionary->pool = pool;
        dictionary->pool_left = dictionary->pool_size = size;
    }
    const char *copy = memcpy(dictionary->pool, text.start, text.length);
    dictionary->pool += text.length + 1;
    dictionary->pool_left -= text.length + 1;
    return copy;
}

size_t kf_dictionary_add(kf_dictionary *dictionary, kf_span text, kf_match match, kf_arena *arena) {
    uint32_t hash = (uint32_t)kf_hash_alike(text);
    size_t index = find_hashed(dictionary, text, hash, match);
    if (index != KF_NOT_FOUND)
        return index;
    if (dictionary->count == dictionary->capacity && !grow(dictionary, arena))
        return KF_NOT_FOUND;
    const char *copy = keep_text(dictionary, text, arena);
    if (!copy)
        return KF_NOT_FOUND;
    index = dictionary->count++;
    dictionary->text[index] = copy;
    place(dictionary->slots, dictionary->capacity, (struct kf_slot){hash, (uint32_t)index + 1});
    return index;
}

void kf_dictionary_add_all(kf_dictionary *dictionary, const kf_dictionary *from, uint32_t *map,
                           kf_arena *arena) {
    for (size_t i = 0; i < from->count && !arena->failed; i++) {
        kf_span label = kf_span_of(from->text[i]);
        size_t index =
            kf_dictionary_add(dictionary, label, kf_dictionary_match_for(from, label), arena);
        if (map)
            map[i] = (uint32_t)index;
    }
}

kf_dictionary kf_dictionary_copy(const kf_dictionary *from, kf_arena *arena) {
    kf_dictionary copy = {0, from->capacity, KF_NEW(arena, const char *, from->capacity),
                          kf_copy(arena, from->slots, 2 * from->capacity, sizeof *from->slots)};
    for (; !arena->failed && copy.count < from->count; copy.count++)
        copy.text[copy.count] = keep_text(&copy, kf_span_of(from->text[copy.count]), arena);
    return arena->failed ? (kf_dictionary){0} : copy;
}
