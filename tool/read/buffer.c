#include "read/buffer.h"

#include <stdlib.h>

bool buffer_reserve(buffer *b, size_t more) {
    if (more <= b->capacity - b->size)
        return true;
    size_t capacity = b->size + more + b->capacity / 2 + 32;
    char *bytes = realloc(b->bytes, capacity);
    if (!bytes)
        return false;
    b->bytes = bytes;
    b->capacity = capacity;
    return true;
}

void buffer_free(buffer *b) {
    free(b->bytes);
    *b = (buffer){0};
}
