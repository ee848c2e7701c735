#include "store/container.h"

#include <inttypes.h>
#include <string.h>

#include "base/sizes.h"
#include "store/files.h"

enum {
    LENGTH_OFFSET = KF_MAGIC_BYTES + sizeof(uint32_t),
    HEADER_BYTES = LENGTH_OFFSET + sizeof(uint64_t),
    CHECKSUM_BYTES = sizeof(uint32_t)
};

uint32_t kf_crc32(const void *bytes, size_t size) {
    uint32_t table[256];
    for (uint32_t byte = 0; byte < 256; byte++) {
        table[byte] = byte;
        for (int bit = 0; bit < 8; bit++)
            table[byte] = (table[byte] >> 1) ^ (table[byte] & 1 ? 0xEDB88320U : 0);
    }
    uint32_t crc = UINT32_MAX;
    for (size_t i = 0; i < size; i++)
        crc = (crc >> 8) ^ table[(crc ^ ((const unsigned char *)bytes)[i]) & 0xFF];
    return ~crc;
}

static void fill_in_length(kf_writer *out, size_t offset, uint64_t length) {
    if (!out->failed)
        memcpy(out->bytes + offset, &length, sizeof length);
}

void kf_container_start(kf_writer *out, const kf_file_format *format) {
    kf_write(out, format->magic, KF_MAGIC_BYTES);
    kf_write_u32(out, format->version);
    kf_write_u64(out, 0);
}

size_t kf_section_begin(kf_writer *out, const char *name) {
    kf_write_text(out, name);
    kf_write_u64(out, 0);
    return out->size;
}

void kf_section_end(kf_writer *out, size_t begun) {
    fill_in_length(out, begun - sizeof(uint64_t), out->size - begun);
}

size_t kf_container_length(const kf_writer *out) {
    return out->size + CHECKSUM_BYTES;
}

kf_status kf_container_finish(kf_writer *out, const kf_file_format *format, void **bytes,
                              size_t *size, kf_error *error) {
    size_t length = kf_container_length(out);
    if (length > KF_MOST_FILE_BYTES) {
        *bytes = NULL;
        kf_writer_free(out);
        return kf_fail(error, KF_UNSUPPORTED, "the %s takes %zu bytes, and the limit is 2 GiB",
                       format->noun, length);
    }
    fill_in_length(out, LENGTH_OFFSET, length);
    kf_write_u32(out, kf_crc32(out->bytes, out->size));
    return kf_writer_finish(out, bytes, size, error);
}

typedef struct {
    uint32_t version;
    uint64_t length; /* that is claimed for the whole file */
} header;

static kf_status read_header(kf_reader in, const kf_file_format *format, header *found,
                             kf_error *error) {
    if (in.left == 0)
        return kf_fail(error, KF_BAD_MODEL, "the file is empty, not a keepfit %s", format->noun);
    if (memcmp(in.next, format->magic, kf_least(in.left, KF_MAGIC_BYTES)) != 0)
        return kf_fail(error, KF_BAD_MODEL, "the file is not a keepfit %s", format->noun);
    kf_read(&in, KF_MAGIC_BYTES);
    uint32_t version = kf_read_u32(&in);
    uint64_t length = kf_read_u64(&in);
    *found = (header){version, length};
    if (version > format->version)
        return kf_fail(error, KF_BAD_MODEL,
                       "the %s has format version %" PRIu32 ", which needs a newer keepfit: "
                       "release " KF_VERSION " reads up to version %" PRIu32,
                       format->noun, version, format->version);
    if (in.damaged)
        return kf_fail(error, KF_BAD_MODEL, "the file is truncated: it ends within its header");
    if (version == 0 || length < HEADER_BYTES + CHECKSUM_BYTES)
        return kf_fail(error, KF_BAD_MODEL, "the file is damaged: invalid header");
    if (length > KF_MOST_FILE_BYTES)
        return kf_fail(error, KF_BAD_MODEL,
                       "the file claims to have %" PRIu64 " bytes, and the limit is 2 GiB", length);
    return KF_OK;
}

kf_status kf_container_open(const void *bytes, size_t size, const kf_file_format *format,
                            kf_reader *sections, kf_error *error) {
    header found;
    KF_TRY(read_header((kf_reader){bytes, size}, format, &found, error));
    uint64_t length = found.length;
    if (size < length)
        return kf_fail(error, KF_BAD_MODEL,
                       "the file is truncated: it has %zu of its %" PRIu64 " bytes", size, length);
    if (size > length)
        return kf_fail(error, KF_BAD_MODEL, "the file is damaged: other bytes follow its end");
    const unsigned char *first = bytes;
    size_t checked = size - CHECKSUM_BYTES;
    if (kf_read_u32(&(kf_reader){first + checked, CHECKSUM_BYTES}) != kf_crc32(bytes, checked))
        return kf_fail(error, KF_BAD_MODEL, "the file is damaged: its checksum is wrong");
    *sections = (kf_reader){first + HEADER_BYTES, checked - HEADER_BYTES, .version = found.version};
    return KF_OK;
}

kf_reader kf_section_next(kf_reader *sections, const char *name) {
    size_t name_length = kf_read_count(sections, 1);
    const void *found = kf_read(sections, name_length);
    kf_expect(sections, found && name_length == strlen(name) && !memcmp(found, name, name_length));
    uint64_t length = kf_read_u64(sections);
    if (!kf_expect(sections, length <= sections->left))
        return (kf_reader){.damaged = true};
    return (kf_reader){kf_read(sections, (size_t)length), (size_t)length,
                       .version = sections->version};
}

kf_status kf_section_check(kf_reader *in, const kf_arena *arena, const char *part,
                           kf_error *error) {
    kf_expect(in, in->left == 0);
    return kf_reader_check(in, arena, part, error);
}

/* The buffer grows with what arrives, so a length that lies costs nothing. */
static kf_status read_up_to(int file, const char *path, uint64_t size, kf_writer *contents,
                            kf_error *error) {
    unsigned char piece[16384];
    while (contents->size < size && !contents->failed) {
        ptrdiff_t count = kf_os_read(file, piece, sizeof piece);
        if (count < 0)
            return kf_fail_system(error, "read", path);
        if (count == 0)
            break;
        kf_write(contents, piece, (size_t)count);
    }
    return contents->failed ? kf_fail_no_memory(error) : KF_OK;
}

static kf_status read_whole(int file, const char *path, const kf_file_format *format,
                            kf_writer *contents, kf_error *error) {
    header found;
    KF_TRY(read_up_to(file, path, HEADER_BYTES, contents, error));
    KF_TRY(read_header((kf_reader){contents->bytes, contents->size}, format, &found, error));
    return read_up_to(file, path, found.length + 1, contents, error);
}

kf_status kf_container_read(const char *path, const kf_file_format *format, kf_writer *contents,
                            kf_error *error) {
    int file = kf_os_open_to_read(path);
    if (file < 0)
        return kf_fail_system(error, "open", path);
    kf_status status = read_whole(file, path, format, contents, error);
    kf_os_close(file);
    return status;
}
