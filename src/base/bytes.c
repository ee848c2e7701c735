#include "base/bytes.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "keepfit writes numbers as they lie in memory, so it needs a little-endian processor"
#endif

/* Makes room for `size` more bytes and the zero after them. */
static bool reserve(kf_writer *out, size_t size) {
    if (out->failed || size < out->capacity - out->size)
        return !out->failed;
    size_t capacity = 2 * out->capacity + size + 256;
    unsigned char *bytes = size < PTRDIFF_MAX / 4 ? realloc(out->bytes, capacity) : NULL;
    if (!bytes) {
        out->failed = true;
        return false;
    }
    out->bytes = bytes;
    out->capacity = capacity;
    return true;
}

void kf_write(kf_writer *out, const void *bytes, size_t size) {
    if (!reserve(out, size))
        return;
    if (size)
        memcpy(out->bytes + out->size, bytes, size);
    out->size += size;
    out->bytes[out->size] = 0;
}

void kf_write_u8(kf_writer *out, uint8_t value) {
    kf_write(out, &value, sizeof value);
}

void kf_write_u32(kf_writer *out, uint32_t value) {
    kf_write(out, &value, sizeof value);
}

void kf_write_u64(kf_writer *out, uint64_t value) {
    kf_write(out, &value, sizeof value);
}

void kf_write_f64(kf_writer *out, double value) {
    kf_write(out, &value, sizeof value);
}

void kf_write_text(kf_writer *out, const char *text) {
    size_t length = strlen(text);
    kf_write_u32(out, (uint32_t)length);
    kf_write(out, text, length);
}

void kf_vprint(kf_writer *out, const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    size_t length = (size_t)vsnprintf(NULL, 0, format, arguments);
    if (reserve(out, length))
        out->size += (size_t)vsnprintf((char *)out->bytes + out->size, length + 1, format, again);
    va_end(again);
}

void kf_print(kf_writer *out, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    kf_vprint(out, format, arguments);
    va_end(arguments);
}

kf_status kf_writer_finish(kf_writer *out, void **bytes, size_t *size, kf_error *error) {
    kf_write(out, "", 0);
    bool failed = out->failed;
    if (failed)
        kf_writer_free(out);
    *bytes = out->bytes;
    if (size)
        *size = out->size;
    *out = (kf_writer){0};
    return failed ? kf_fail_no_memory(error) : KF_OK;
}

void kf_writer_free(kf_writer *out) {
    free(out->bytes);
    *out = (kf_writer){0};
}

const void *kf_read(kf_reader *in, size_t size) {
    if (!kf_expect(in, size <= in->left))
        return NULL;
    const void *bytes = in->next;
    in->next += size;
    in->left -= size;
    return bytes;
}

static uint64_t read_unsigned(kf_reader *in, size_t size) {
    uint64_t value = 0;
    const void *bytes = kf_read(in, size);
    if (bytes)
        memcpy(&value, bytes, size);
    return value;
}

uint8_t kf_read_u8(kf_reader *in) {
    return (uint8_t)read_unsigned(in, sizeof(uint8_t));
}

uint32_t kf_read_u32(kf_reader *in) {
    return (uint32_t)read_unsigned(in, sizeof(uint32_t));
}

uint64_t kf_read_u64(kf_reader *in) {
    return read_unsigned(in, sizeof(uint64_t));
}

double kf_read_f64(kf_reader *in) {
    uint64_t bits = kf_read_u64(in);
    double value;
    memcpy(&value, &bits, sizeof value);
    return kf_expect(in, isfinite(value)) ? value : 0;
}

size_t kf_read_count(kf_reader *in, size_t item_size) {
    size_t count = kf_read_u32(in);
    return kf_expect(in, count <= in->left / item_size) ? count : 0;
}

void *kf_read_array(kf_reader *in, kf_arena *arena, size_t count, size_t item_size) {
    if (!kf_expect(in, count <= in->left / item_size))
        return NULL;
    return kf_copy(arena, kf_read(in, count * item_size), count, item_size);
}

float *kf_read_floats(kf_reader *in, kf_arena *arena, size_t count) {
    float *values = kf_read_array(in, arena, count, sizeof *values);
    for (size_t i = 0; values && i < count; i++)
        if (!kf_expect(in, isfinite(values[i])))
            return NULL;
    return values;
}

char *kf_read_text(kf_reader *in, kf_arena *arena) {
    size_t length = kf_read_count(in, 1);
    const void *bytes = kf_read(in, length);
    if (!bytes || !kf_expect(in, !memchr(bytes, 0, length)))
        return NULL;
    char *text = KF_NEW(arena, char, length + 1);
    return text ? memcpy(text, bytes, length) : NULL;
}
