#include "output.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fail.h"
#include "paths.h"
#include "signals.h"

static output *volatile unfinished;
static const char *saved_model;

void discard_outputs(void) {
    for (const output *out = unfinished; out; out = out->next)
        unlink(out->temporary);
}

void model_was_saved(const char *path) {
    saved_model = path;
}

_Noreturn static void die_of_write(const char *name) {
    if (saved_model)
        die("%s was saved, but cannot write %s: %s.", saved_model, name, strerror(errno));
    if (errno == EPIPE)
        die_of_signal(SIGPIPE);
    die("cannot write %s: %s.", name, strerror(errno));
}

void finish_standard_output(void) {
    if (fflush(stdout) == 0 && !ferror(stdout))
        return;
    if (!saved_model)
        die_of_write("to standard output");
    print_line(stderr, "keepfit: %s was saved, but the report could not be printed: %s.",
               saved_model, strerror(errno));
}

/* Those of the file that is replaced, or else those of any new file. */
static mode_t permissions_for(const char *path) {
    struct stat old;
    if (stat(path, &old) == 0)
        return old.st_mode & 0777;
    mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

static FILE *open_temporary(output *out) {
    out->path = full_path(out->name);
    if (!out->path || (access(out->path, W_OK) != 0 && errno != ENOENT))
        return NULL;
    int folder_length = (int)(strrchr(out->path, '/') - out->path);
    out->temporary = format_text("%.*s/.keepfit-XXXXXX", folder_length, out->path);
    int descriptor = mkstemp(out->temporary);
    if (descriptor < 0)
        return NULL;
    out->next = unfinished;
    unfinished = out;
    fchmod(descriptor, permissions_for(out->path)); /* some file systems have none to set */
    return fdopen(descriptor, "w");
}

output *output_open(const char *path) {
    output *out = need(malloc(sizeof *out));
    *out = (output){.file = stdout, .name = "to standard output"};
    if (!path || is_standard_output(path))
        return out;
    out->name = path;
    out->file = is_special_file(path) ? fopen(path, "w") : open_temporary(out);
    if (!out->file)
        die_of_write(path);
    return out;
}

void output_check(const output *out) {
    if (ferror(out->file))
        die_of_write(out->name);
}

static void release(output *out) {
    output *volatile *link = &unfinished;
    while (*link && *link != out)
        link = &(*link)->next;
    if (*link)
        *link = out->next;
    free(out->path);
    free(out->temporary);
    free(out);
}

void output_finish(output *out) {
    fflush(out->file);
    output_check(out);
    if (out->temporary && fsync(fileno(out->file)) != 0)
        die_of_write(out->name);
    if (out->file != stdout && fclose(out->file) != 0)
        die_of_write(out->name);
    if (out->temporary && rename(out->temporary, out->path) != 0)
        die_of_write(out->name);
    release(out);
}

void write_output(const char *path, const void *bytes, size_t size) {
    output *out = output_open(path);
    fwrite(bytes, 1, size, out->file);
    output_finish(out);
}

/* A pipe is not tried, since to open and close it would end its reader. */
void try_output(const char *path) {
    if (is_standard_output(path) || is_special_file(path))
        return;
    output *out = output_open(path);
    if (out->temporary) {
        fclose(out->file);
        unlink(out->temporary);
    }
    release(out);
}
