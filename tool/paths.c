#include "paths.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fail.h"
#include "output.h"

static bool is_dash(const char *path) {
    return strcmp(path, "-") == 0;
}

/* Zeros stand for a file that is not there. */
static struct stat look_up(const char *path, int dash_descriptor) {
    struct stat file;
    int failed = is_dash(path) ? fstat(dash_descriptor, &file) : stat(path, &file);
    return failed ? (struct stat){0} : file;
}

static bool are_one(struct stat a, struct stat b) {
    return a.st_mode && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

bool same_file(const char *a, const char *b) {
    struct stat first = look_up(a, STDIN_FILENO);
    return S_ISREG(first.st_mode) && are_one(first, look_up(b, STDIN_FILENO));
}

bool is_standard_output(const char *path) {
    return is_dash(path) || are_one(look_up(path, STDOUT_FILENO), look_up("-", STDOUT_FILENO));
}

bool is_special_file(const char *path) {
    mode_t mode = look_up(path, STDOUT_FILENO).st_mode;
    return mode && !S_ISREG(mode);
}

char *full_path(const char *path) {
    char *full = realpath(path, NULL);
    if (full || errno != ENOENT || !*path)
        return full;
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    char *folder = format_text("%.*s.", (int)(name - path), path);
    full = realpath(folder, NULL);
    if (full)
        append_text(&full, "/%s", name);
    free(folder);
    return full;
}

/* The operands, then the options that are read; NULL past the last. */
static const char *nth_input(const arguments *args, size_t n) {
    if (n < args->operand_count)
        return args->operands[n];
    n -= args->operand_count;
    for (size_t i = 0; i < args->given_count; i++)
        if ((args->given[i].spec->flags & READS) && n-- == 0)
            return args->given[i].value;
    return NULL;
}

static void check_one_reads_standard_input(const arguments *args) {
    size_t dashes = 0;
    const char *input;
    for (size_t n = 0; (input = nth_input(args, n)); n++)
        dashes += is_dash(input);
    if (dashes > 1)
        die_usage("only one file can come from standard input.");
}

static void check_is_no_input(const arguments *args, const char *path, size_t first_input) {
    struct stat written = look_up(path, STDOUT_FILENO);
    const char *input;
    for (size_t n = first_input; (input = nth_input(args, n)); n++)
        if (S_ISREG(written.st_mode) && are_one(written, look_up(input, STDIN_FILENO)))
            die_usage("the output would replace %s, which is being read. Choose another file.",
                      is_dash(input) ? path : input);
}

static bool is_output(const given_option *given) {
    return given->spec->flags & (WRITES | WRITES_MODEL);
}

static void check_outputs_differ(const given_option *a, const given_option *b) {
    char *first = full_path(a->value), *second = full_path(b->value);
    if (first && second && strcmp(first, second) == 0 && !is_special_file(first))
        die_usage("--%s and --%s name the same file.", a->spec->name, b->spec->name);
    free(first);
    free(second);
}

static void check_output(const arguments *args, const given_option *given) {
    const char *path = given->value;
    if (S_ISDIR(look_up(path, STDOUT_FILENO).st_mode))
        die("cannot write %s: it is a folder.", path);
    if ((given->spec->flags & WRITES_MODEL) && (is_standard_output(path) || is_special_file(path)))
        die_usage("--%s needs a regular file of its own, and %s is not one.", given->spec->name,
                  path);
    check_is_no_input(args, path, given->spec->flags & IN_PLACE ? 1 : 0);
    for (const given_option *other = args->given; other < given; other++)
        if (is_output(other) && other->spec != given->spec)
            check_outputs_differ(other, given);
    try_output(path);
}

void check_paths(const arguments *args) {
    check_one_reads_standard_input(args);
    check_is_no_input(args, "-", 0);
    for (size_t i = 0; i < args->given_count; i++)
        if (is_output(&args->given[i]))
            check_output(args, &args->given[i]);
}
