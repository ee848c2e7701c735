#include "read/source.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

enum { BLOCK = 1 << 16, GZIP_ONLY = 16 + MAX_WBITS, MOST_UTF8_GROWTH = 4 };

struct source {
    int file;
    size_t file_size, bytes_read, bytes_inflated;

    unsigned char block[BLOCK];
    z_stream
        zip; /* its input is the unused part of `block`, also where there is nothing to unzip */
    bool zipped, between_members;

    const char *encoding; /* NULL unless `converter` is open */
    iconv_t converter;
    buffer unconverted;
};

static kf_status fail_system(kf_error *error, const char *action) {
    int cause = errno;
    refusal_start(error, 0, "cannot %s the file: %s", action, strerror(cause));
    error->system_error = cause;
    return error->status = KF_IO_ERROR;
}

/* Reads until at least `least` bytes wait in the block, or the file ends. */
static kf_status fill_block(source *in, size_t least, kf_error *error) {
    if (in->zip.avail_in == 0)
        in->zip.next_in = in->block;
    while (in->zip.avail_in < least) {
        ssize_t got = read(in->file, in->block + in->zip.avail_in, BLOCK - in->zip.avail_in);
        if (got == 0)
            break;
        if (got < 0 && errno != EINTR)
            return fail_system(error, "read");
        if (got > 0) {
            in->zip.avail_in += (uInt)got;
            in->bytes_read += (size_t)got;
        }
    }
    return KF_OK;
}

static kf_status open_converter(source *in, const char *encoding, kf_error *error) {
    in->converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)in->converter == -1) {
        refusal_start(error, 0, "the encoding \"%s\" is unknown; `iconv -l` lists them", encoding);
        return error->status = KF_BAD_ARGUMENT;
    }
    in->encoding = encoding;
    return KF_OK;
}

kf_status source_open(const char *path, const char *encoding, source **opened, kf_error *error) {
    source *in = *opened = calloc(1, sizeof *in);
    if (!in)
        return refuse_for_memory(error);
    in->file = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    if (in->file < 0)
        return fail_system(error, "open");
    struct stat facts;
    if (fstat(in->file, &facts) == 0 && S_ISREG(facts.st_mode))
        in->file_size = (size_t)facts.st_size;
    if (encoding)
        READ_TRY(open_converter(in, encoding, error));
    READ_TRY(fill_block(in, 2, error));
    in->zipped = in->block[0] == 0x1F && in->block[1] == 0x8B;
    return in->zipped && inflateInit2(&in->zip, GZIP_ONLY) != Z_OK ? refuse_for_memory(error)
                                                                   : KF_OK;
}

/* A gzip file is one or more members, end to end. */
static kf_status inflate_some(source *in, kf_error *error) {
    while (in->zip.avail_out == BLOCK) {
        READ_TRY(fill_block(in, 1, error));
        if (in->between_members && in->zip.avail_in == 0)
            return KF_OK;
        int result = inflate(&in->zip, Z_NO_FLUSH);
        in->between_members = result == Z_STREAM_END;
        if (result == Z_STREAM_END)
            inflateReset(&in->zip);
        else if (result == Z_MEM_ERROR)
            return refuse_for_memory(error);
        else if (result != Z_OK)
            return refuse(error, 0, "the gzip data is %s",
                          result == Z_BUF_ERROR ? "cut short" : "damaged");
    }
    return KF_OK;
}

static kf_status read_zipped(source *in, buffer *bytes, kf_error *error) {
    in->zip.next_out = (unsigned char *)bytes->bytes + bytes->size;
    in->zip.avail_out = BLOCK;
    READ_TRY(inflate_some(in, error));
    bytes->size += BLOCK - in->zip.avail_out;
    in->bytes_inflated += BLOCK - in->zip.avail_out;
    if (in->bytes_inflated > EXPANSION_GRACE_BYTES &&
        in->bytes_inflated / MOST_EXPANSION > in->bytes_read - in->zip.avail_in)
        return refuse(error, 0,
                      "the gzip data expands more than %d times, the limit. If you trust it, "
                      "unpack it first",
                      MOST_EXPANSION);
    return KF_OK;
}

static kf_status read_bytes(source *in, buffer *bytes, kf_error *error) {
    if (!buffer_reserve(bytes, BLOCK + 1))
        return refuse_for_memory(error);
    if (in->zipped)
        return read_zipped(in, bytes, error);
    READ_TRY(fill_block(in, 1, error));
    buffer_add(bytes, in->block, in->zip.avail_in);
    in->zip.avail_in = 0;
    return KF_OK;
}

/* A character that the block cuts in two waits for the next one. */
static kf_status convert(source *in, buffer *text, bool ended, kf_error *error) {
    buffer *waiting = &in->unconverted;
    size_t room = MOST_UTF8_GROWTH * (waiting->size + 1);
    if (!buffer_reserve(text, room + 1))
        return refuse_for_memory(error);
    char *from = waiting->bytes, *to = text->bytes + text->size;
    bool stopped = iconv(in->converter, &from, &waiting->size, &to, &room) == (size_t)-1;
    if (stopped && (errno == EILSEQ || ended))
        return refuse(error, 0, "the file is not in the encoding %s", in->encoding);
    text->size = (size_t)(to - text->bytes);
    memmove(waiting->bytes, from, waiting->size);
    return KF_OK;
}

kf_status source_read(source *in, buffer *text, kf_error *error) {
    if (!in->encoding)
        return read_bytes(in, text, error);
    bool ended = false;
    for (size_t before = text->size; text->size == before && !ended;) {
        size_t waiting = in->unconverted.size;
        READ_TRY(read_bytes(in, &in->unconverted, error));
        ended = in->unconverted.size == waiting;
        READ_TRY(convert(in, text, ended, error));
    }
    return KF_OK;
}

double source_progress(const source *in) {
    return in->file_size ? (double)in->bytes_read / (double)in->file_size : 0;
}

void source_close(source *in) {
    if (!in)
        return;
    if (in->file >= 0)
        close(in->file);
    if (in->zipped)
        inflateEnd(&in->zip);
    if (in->encoding)
        iconv_close(in->converter);
    buffer_free(&in->unconverted);
    free(in);
}
