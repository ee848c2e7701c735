#include "base/arena.h"

#include <stdatomic.h>
#include <stdint.h>
#include <string.h>

#include "system/system.h"

enum { ALIGNMENT = 64 };

struct kf_block {
    struct kf_block *older;
    kf_shared_arena *held; /* or NULL */
};

struct kf_shared_arena {
    kf_arena arena; /* holds this struct too */
    atomic_size_t holders;
};

void *kf_alloc(kf_arena *arena, size_t count, size_t size) {
    size_t bytes;
    bool fits = !__builtin_mul_overflow(count, size, &bytes) && bytes <= PTRDIFF_MAX - ALIGNMENT;
    void *memory = fits ? kf_aligned_alloc(ALIGNMENT, ALIGNMENT + bytes) : NULL;
    if (!memory) {
        arena->failed = true;
        return NULL;
    }
    struct kf_block *block = memory;
    *block = (struct kf_block){arena->newest};
    arena->newest = block;
    return memset((char *)memory + ALIGNMENT, 0, bytes);
}

void *kf_copy(kf_arena *arena, const void *items, size_t count, size_t size) {
    void *copy = kf_alloc(arena, count, size);
    return copy && count ? memcpy(copy, items, count * size) : copy;
}

char *kf_copy_text(kf_arena *arena, const char *text) {
    return kf_copy(arena, text, strlen(text) + 1, 1);
}

void kf_arena_adopt(kf_arena *arena, kf_arena *from) {
    struct kf_block **oldest = &from->newest;
    while (*oldest)
        oldest = &(*oldest)->older;
    *oldest = arena->newest;
    *arena = (kf_arena){.newest = from->newest, .failed = arena->failed || from->failed};
    *from = (kf_arena){0};
}

void kf_arena_hold(kf_arena *holder, kf_shared_arena *shared) {
    if (!kf_alloc(holder, 0, 0))
        return;
    holder->newest->held = shared;
    atomic_fetch_add(&shared->holders, 1);
}

kf_shared_arena *kf_shared_arena_new(kf_arena *holder) {
    kf_arena own = {0};
    kf_shared_arena *shared = KF_NEW(&own, kf_shared_arena, 1);
    if (!shared || !kf_alloc(holder, 0, 0)) {
        kf_arena_free(&own);
        holder->failed = true;
        return NULL;
    }
    shared->arena = own;
    atomic_init(&shared->holders, 1);
    return holder->newest->held = shared;
}

kf_arena *kf_shared_arena_get(kf_shared_arena *shared) {
    return &shared->arena;
}

kf_arena *kf_shared_arena_start(kf_shared_arena **shared, kf_arena *holder) {
    kf_shared_arena *made = kf_shared_arena_new(holder);
    if (!made)
        return NULL;
    *shared = made;
    return &made->arena;
}

void kf_arena_free(kf_arena *arena) { // NOLINT(misc-no-recursion)
    struct kf_block *block = arena->newest;
    *arena = (kf_arena){0};
    while (block) {
        struct kf_block *older = block->older;
        if (block->held && atomic_fetch_sub(&block->held->holders, 1) == 1)
            kf_arena_free(&block->held->arena);
        kf_aligned_free(block);
        block = older;
    }
}
