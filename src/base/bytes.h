/* Little-endian bytes in and out. Both sides remember a failure and turn later calls into no-ops,
 * so a run of calls is checked once. */
#ifndef KF_BASE_BYTES_H
#define KF_BASE_BYTES_H

#include <stdarg.h>
#include <stdbool.h>

#include "base/arena.h"

/* Starts as {0}. */
typedef struct {
    unsigned char *bytes; /* followed by a zero byte, so text can be used in place */
    size_t size, capacity;
    bool failed;
} kf_writer;

void kf_write(kf_writer *out, const void *bytes, size_t size);
void kf_write_u8(kf_writer *out, uint8_t value);
void kf_write_u32(kf_writer *out, uint32_t value);
void kf_write_u64(kf_writer *out, uint64_t value);
void kf_write_f64(kf_writer *out, double value);

/* A u32 length, then the bytes. */
void kf_write_text(kf_writer *out, const char *text);

/* Appends text, with no length. Never give it a float: those depend on the host's locale. */
void kf_print(kf_writer *out, const char *format, ...) KF_PRINTF(2);
void kf_vprint(kf_writer *out, const char *format, va_list arguments)
    __attribute__((format(KF_PRINTF_STYLE, 2, 0)));

/* Hands the bytes over, to be released with kf_free, and empties the writer. `size` may be NULL. */
kf_status kf_writer_finish(kf_writer *out, void **bytes, size_t *size, kf_error *error);
void kf_writer_free(kf_writer *out);

typedef struct {
    const unsigned char *next;
    size_t left;
    bool damaged;
    uint32_t
        version; /* of the file's format: a loader that meets an old one migrates what it reads */
} kf_reader;

/* Past the end these mark the reader as damaged and give NULL or zero. */
const void *kf_read(kf_reader *in, size_t size);
uint8_t kf_read_u8(kf_reader *in);
uint32_t kf_read_u32(kf_reader *in);
uint64_t kf_read_u64(kf_reader *in);

/* NaN and infinity are damage too. */
double kf_read_f64(kf_reader *in);

/* A u32 count of items that take at least `item_size` bytes each. A count that the remaining bytes
 * cannot hold is damage, so a size that lies never reaches an allocation. */
size_t kf_read_count(kf_reader *in, size_t item_size);

/* These give NULL after damage or a failed allocation. A float that is not finite is damage. */
void *kf_read_array(kf_reader *in, kf_arena *arena, size_t count, size_t item_size);
float *kf_read_floats(kf_reader *in, kf_arena *arena, size_t count);
char *kf_read_text(kf_reader *in, kf_arena *arena);

/* Marks the reader as damaged unless `holds`. Returns whether it is still sound. */
static inline bool kf_expect(kf_reader *in, bool holds) {
    in->damaged = in->damaged || !holds;
    return !in->damaged;
}

/* KF_NO_MEMORY if the arena failed, else KF_BAD_MODEL naming `part` if the reader is damaged. */
static inline kf_status kf_reader_check(const kf_reader *in, const kf_arena *arena,
                                        const char *part, kf_error *error) {
    KF_TRY(kf_arena_check(arena, error));
    if (in->damaged)
        return kf_fail(error, KF_BAD_MODEL, "the file is damaged: invalid %s", part);
    return KF_OK;
}

#endif
