/* Checked allocation. An arena owns its blocks and frees them together, so a function can return
 * at any failure without leaking, and can check a run of allocations once. */
#ifndef KF_BASE_ARENA_H
#define KF_BASE_ARENA_H

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

/* Starts as {0}. It may be moved, but serves one thread at a time. */
typedef struct {
    struct kf_block *newest;
    bool failed;
} kf_arena;

/* Zeroed and aligned for any vector. On failure it gives NULL and marks the arena. */
void *kf_alloc(kf_arena *arena, size_t count, size_t size);
#define KF_NEW(arena, type, count) ((type *)kf_alloc((arena), (count), sizeof(type)))

void *kf_copy(kf_arena *arena, const void *items, size_t count, size_t size);
char *kf_copy_text(kf_arena *arena, const char *text);

/* Moves every block of `from` into `arena`. */
void kf_arena_adopt(kf_arena *arena, kf_arena *from);

/* Frees every block and leaves the arena ready for use. It may itself lie in one of them. */
void kf_arena_free(kf_arena *arena);

/* An arena that lasts until the last of its holders is freed, on whichever thread. Only its maker
 * allocates from it, before any other holds it. */
typedef struct kf_shared_arena kf_shared_arena;

/* On failure these mark `holder`, and the first gives NULL. */
kf_shared_arena *kf_shared_arena_new(kf_arena *holder);
void kf_arena_hold(kf_arena *holder, kf_shared_arena *shared);

kf_arena *kf_shared_arena_get(kf_shared_arena *shared);

/* Puts a new one in `shared`, and gives its arena. On failure it gives NULL and leaves `shared`. */
kf_arena *kf_shared_arena_start(kf_shared_arena **shared, kf_arena *holder);

/* KF_NO_MEMORY if any allocation has failed. */
static inline kf_status kf_arena_check(const kf_arena *arena, kf_error *error) {
    return arena->failed ? kf_fail_no_memory(error) : KF_OK;
}

#endif
