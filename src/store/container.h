/* The envelope of a model or a checkpoint: a magic number, a version, the length, named sections
 * and a CRC-32. docs/format.md specifies it. */
#ifndef KF_STORE_CONTAINER_H
#define KF_STORE_CONTAINER_H

#include "base/bytes.h"

enum { KF_MAGIC_BYTES = 8 };
#define KF_MOST_FILE_BYTES (UINT64_C(1) << 31)

typedef struct {
    const char *noun;  /* for messages: "model" */
    const char *magic; /* KF_MAGIC_BYTES of them */
    uint32_t version;  /* the one that is written, and the newest that is read */
} kf_file_format;

/* Writing: start, then begin and end each section around its contents, then finish. */
void kf_container_start(kf_writer *out, const kf_file_format *format);
size_t kf_section_begin(kf_writer *out, const char *name);
void kf_section_end(kf_writer *out, size_t begun);

/* Of the file, once it is finished. */
size_t kf_container_length(const kf_writer *out);

/* Hands the bytes over as kf_writer_finish does, and empties the writer whatever happens. */
kf_status kf_container_finish(kf_writer *out, const kf_file_format *format, void **bytes,
                              size_t *size, kf_error *error);

/* Checks the envelope, and gives a reader of the sections in it. */
kf_status kf_container_open(const void *bytes, size_t size, const kf_file_format *format,
                            kf_reader *sections, kf_error *error);

/* The contents of the next section, with the file's version. Both readers are damaged unless it has
 * this name. */
kf_reader kf_section_next(kf_reader *sections, const char *name);

/* kf_reader_check, for a reader that should have reached its end. */
kf_status kf_section_check(kf_reader *in, const kf_arena *arena, const char *part, kf_error *error);

/* Reads a file into an empty writer, which the caller frees whatever happens. It stops as soon as
 * the header shows that the file is of another kind or too large. */
kf_status kf_container_read(const char *path, const kf_file_format *format, kf_writer *contents,
                            kf_error *error);

/* As in zlib and PNG. */
uint32_t kf_crc32(const void *bytes, size_t size);

#endif
