#include "read/source.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "read/converter.h"

enum { BLOCK = 1 << 16, GZIP_ONLY = 16 + MAX_WBITS, MOST_UTF8_GROWTH = 4, MOST_HELD_BACK = 8 };

/* More than a gzip header and its first tables take. */
enum { ZIPPED_START_BYTES = 4096 };

struct source {
    int file;
    size_t file_size, bytes_read, bytes_inflated;

    unsigned char block[BLOCK];
    z_stream
        zip; /* its input is the unused part of `block`, also where there is nothing to unzip */
    bool zipped, between_members;

    const char *encoding; /* NULL unless `recoder` is open */
    iconv_t recoder;
    buffer unconverted;

    converter child;
    const foreign_format *foreign; /* or NULL */
};

/* Reads until at least `least` bytes wait in the block, or the file ends. */
static kf_status fill_block(source *in, size_t least, kf_error *error) {
    if (in->zip.avail_in == 0)
        in->zip.next_in = in->block;
    while (in->zip.avail_in < least) {
        ssize_t got = read(in->file, in->block + in->zip.avail_in, BLOCK - in->zip.avail_in);
        if (got == 0)
            return converter_finish(&in->child, error);
        if (got < 0 && errno != EINTR)
            return refuse_for_system(error, "read the file");
        if (got > 0) {
            in->zip.avail_in += (uInt)got;
            in->bytes_read += in->child.complaints ? 0 : (size_t)got;
        }
    }
    return KF_OK;
}

static kf_status open_recoder(source *in, const char *encoding, kf_error *error) {
    in->recoder = iconv_open("UTF-8", encoding);
    if ((intptr_t)in->recoder == -1) {
        refusal_start(error, 0, "the encoding \"%s\" is unknown; `iconv -l` lists them", encoding);
        return error->status = KF_BAD_ARGUMENT;
    }
    in->encoding = encoding;
    return KF_OK;
}

static kf_status copy_rest(source *in, FILE *copy, kf_error *error) {
    while (in->zip.avail_in > 0) {
        fwrite(in->block, 1, in->zip.avail_in, copy);
        in->zip.avail_in = 0;
        READ_TRY(fill_block(in, 1, error));
    }
    bool failed = fflush(copy) != 0 || ferror(copy) || dup2(fileno(copy), in->file) < 0;
    return failed ? refuse_for_system(error, "keep a temporary copy") : KF_OK;
}

/* These formats keep their index at the end, so what comes through a pipe is stored first. */
static kf_status make_seekable(source *in, kf_error *error) {
    if (in->file_size > 0) {
        in->bytes_read = in->file_size;
        return KF_OK;
    }
    FILE *copy = tmpfile();
    if (!copy)
        return refuse_for_system(error, "keep a temporary copy");
    kf_status status = copy_rest(in, copy, error);
    fclose(copy);
    return status;
}

kf_status source_convert(source *in, const char *path, const reader_options *options, size_t rows,
                         kf_error *error) {
    /* Python does not start with a folder for its input. */
    int file =
        in->foreign == &PARQUET_FOLDER ? open("/dev/null", O_RDONLY | O_CLOEXEC) : dup(in->file);
    close(in->file);
    in->file = -1;
    in->file_size = in->zip.avail_in = 0;
    if (file < 0)
        return refuse_for_system(error, "start the converter");
    kf_status status = converter_read(&in->child, &(conversion){in->foreign, options, path, rows},
                                      file, &in->file, error);
    close(file);
    return status;
}

static bool is_zipped_json(const source *in) {
    unsigned char start[SIGNATURE_BYTES];
    z_stream trial = {in->zip.next_in, in->zip.avail_in, .next_out = start,
                      .avail_out = sizeof start};
    if (inflateInit2(&trial, GZIP_ONLY) != Z_OK)
        return false;
    inflate(&trial, Z_NO_FLUSH);
    inflateEnd(&trial);
    return foreign_format_of(start, sizeof start - trial.avail_out) == &JSON_LINES;
}

static kf_status find_foreign_format(source *in, kf_error *error) {
    READ_TRY(fill_block(in, SIGNATURE_BYTES, error));
    in->foreign = foreign_format_of(in->block, in->zip.avail_in);
    if (in->block[0] != 0x1F || in->block[1] != 0x8B)
        return KF_OK;
    READ_TRY(fill_block(in, ZIPPED_START_BYTES, error));
    in->foreign = is_zipped_json(in) ? &JSON_LINES : NULL;
    return KF_OK;
}

kf_status source_open(const char *path, const reader_options *options, source **opened,
                      kf_error *error) {
    source *in = *opened = calloc(1, sizeof *in);
    if (!in)
        return refuse_for_memory(error);
    in->file = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    if (in->file < 0)
        return refuse_for_system(error, "open the file");
    struct stat facts = {0};
    if (fstat(in->file, &facts) == 0 && S_ISREG(facts.st_mode))
        in->file_size = (size_t)facts.st_size;
    if (S_ISDIR(facts.st_mode)) {
        in->foreign = &PARQUET_FOLDER;
        return KF_OK;
    }
    READ_TRY(find_foreign_format(in, error));
    if (in->foreign) {
        READ_TRY(make_seekable(in, error));
        return in->foreign->is_typed ? KF_OK : source_convert(in, path, options, 0, error);
    }
    if (options->encoding)
        READ_TRY(open_recoder(in, options->encoding, error));
    in->zipped = in->block[0] == 0x1F && in->block[1] == 0x8B;
    return in->zipped && inflateInit2(&in->zip, GZIP_ONLY) != Z_OK ? refuse_for_memory(error)
                                                                   : KF_OK;
}

/* A gzip file is one or more members, end to end. Tapes and some servers pad it with zeros. */
static kf_status inflate_some(source *in, kf_error *error) {
    while (in->zip.avail_out == BLOCK) {
        READ_TRY(fill_block(in, 1, error));
        if (in->between_members && in->zip.avail_in == 0)
            return KF_OK;
        if (in->between_members && *in->zip.next_in == 0) {
            in->zip.next_in++;
            in->zip.avail_in--;
            continue;
        }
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

/* A character that the block cuts in two waits for the next one. Some encodings also hold a letter
 * back, in case an accent follows, until they are flushed. */
static kf_status convert(source *in, buffer *text, bool ended, kf_error *error) {
    buffer *waiting = &in->unconverted;
    size_t room = MOST_UTF8_GROWTH * (waiting->size + MOST_HELD_BACK);
    if (!buffer_reserve(text, room + 1))
        return refuse_for_memory(error);
    char *from = waiting->bytes, *to = text->bytes + text->size;
    bool stopped = iconv(in->recoder, &from, &waiting->size, &to, &room) == (size_t)-1;
    if (stopped && (errno == EILSEQ || ended))
        return refuse(error, 0, "the file is not in the encoding %s", in->encoding);
    if (ended)
        iconv(in->recoder, NULL, NULL, &to, &room);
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

bool source_is_converted(const source *in) {
    return in->foreign != NULL;
}

bool source_is_typed(const source *in) {
    return in->foreign && in->foreign->is_typed;
}

size_t source_size(const source *in) {
    return in->bytes_read;
}

double source_progress(const source *in) {
    return in->file_size ? (double)in->bytes_read / (double)in->file_size : 0;
}

void source_close(source *in) {
    if (!in)
        return;
    converter_close(&in->child);
    if (in->file >= 0)
        close(in->file);
    if (in->zipped)
        inflateEnd(&in->zip);
    if (in->encoding)
        iconv_close(in->recoder);
    buffer_free(&in->unconverted);
    free(in);
}
