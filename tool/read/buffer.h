/* Bytes that grow. */
#ifndef KEEPFIT_TOOL_READ_BUFFER_H
#define KEEPFIT_TOOL_READ_BUFFER_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

/* Starts as {0}. */
typedef struct {
    char *bytes;
    size_t size, capacity;
} buffer;

/* Makes room for `more` bytes after `size`. False if there is no memory. */
bool buffer_reserve(buffer *b, size_t more);
void buffer_free(buffer *b);

static inline bool buffer_add(buffer *b, const void *bytes, size_t size) {
    if (size >= b->capacity - b->size && !buffer_reserve(b, size + 1))
        return false;
    memcpy(b->bytes + b->size, bytes, size);
    b->size += size;
    return true;
}

#endif
