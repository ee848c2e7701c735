#include "cells/dictionary.h"

#include <stdlib.h>

enum { FIRST_CAPACITY = 8, FIRST_POOL_BYTES = 64 };

struct kf_slot {
    uint32_t hash;
    uint32_t entry; /* from 1; 0 in a free slot */
};

/* Genotypes AA and Aa, or the letters a and A, are different things; Yes and yes are not. */
static bool is_short_code(kf_span text) {
    return text.length <= 2 && !kf_is_digit(text.start[0]) && !kf_is_word(text, "no") &&
           !kf_is_word(text, "ok");
}

static bool is_exactly(const char *entry, kf_span text) {
    return strncmp(entry, text.start, text.length) == 0 && entry[text.length] == '\0';
}

/* Texts that are alike share a hash, so one run of slots holds every candidate. */
static size_t find_hashed(const kf_dictionary *dictionary, kf_span text, uint32_t hash,
                          kf_match match) {
    if (dictionary->count == 0)
        return KF_NOT_FOUND;
    size_t mask = 2 * dictionary->capacity - 1, found = KF_NOT_FOUND, alike = 0;
    for (size_t at = hash & mask; dictionary->slots[at].entry; at = (at + 1) & mask) {
        if (dictionary->slots[at].hash != hash)
            continue;
        size_t index = dictionary->slots[at].entry - 1;
        if (is_exactly(dictionary->text[index], text))
            return index;
        if (match != KF_MATCH_EXACT && kf_alike(kf_span_of(dictionary->text[index]), text)) {
            found = index;
            alike++;
        }
    }
    return alike == 1 && (match == KF_MATCH_ALIKE || !is_short_code(text)) ? found : KF_NOT_FOUND;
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
        size_t index =
            kf_dictionary_add(dictionary, kf_span_of(from->text[i]), KF_MATCH_LABEL, arena);
        if (map)
            map[i] = (uint32_t)index;
    }
}

static int in_natural_order(const void *a, const void *b) {
    return kf_compare_naturally(*(const char *const *)a, *(const char *const *)b);
}

void kf_dictionary_add_sorted(kf_dictionary *dictionary, const kf_dictionary *from,
                              kf_arena *arena) {
    kf_arena scratch = {0};
    kf_dictionary fresh = {.text = KF_NEW(&scratch, const char *, from->count)};
    if (fresh.text) {
        for (size_t i = 0; i < from->count; i++)
            if (kf_dictionary_find(dictionary, kf_span_of(from->text[i]), KF_MATCH_LABEL) ==
                KF_NOT_FOUND)
                fresh.text[fresh.count++] = from->text[i];
        qsort((void *)fresh.text, fresh.count, sizeof *fresh.text, in_natural_order);
        kf_dictionary_add_all(dictionary, &fresh, NULL, arena);
    }
    arena->failed |= scratch.failed;
    kf_arena_free(&scratch);
}
