#include "base/arena.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 64 };

struct kf_block {
    struct kf_block *older;
};

void *kf_alloc(kf_arena *arena, size_t count, size_t size) {
    size_t bytes;
    void *memory = NULL;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX - ALIGNMENT ||
        posix_memalign(&memory, ALIGNMENT, ALIGNMENT + bytes) != 0) {
        arena->failed = true;
        return NULL;
    }
    struct kf_block *block = memory;
    block->older = arena->newest;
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

void kf_arena_free(kf_arena *arena) {
    struct kf_block *block = arena->newest;
    *arena = (kf_arena){0};
    while (block) {
        struct kf_block *older = block->older;
        free(block);
        block = older;
    }
}
