#include "read/converter.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define PIP_COMMAND(extra) "the keepfit command from pip install 'keepfit[" extra "]'"

static const foreign_format PARQUET = {
    "parquet", "this is a Parquet file: convert it to CSV, or use " PIP_COMMAND("parquet"), true};
static const foreign_format ARROW = {
    "arrow", "this is an Arrow file: convert it to CSV, or use " PIP_COMMAND("parquet"), true};
const foreign_format PARQUET_FOLDER = {
    "folder", "this is a folder: name a file or, for Parquet, use " PIP_COMMAND("parquet"), true};
const foreign_format JSON_LINES = {
    "json", "this is JSON: convert it to CSV or, for JSON Lines, use " PIP_COMMAND("parquet"),
    true};
static const foreign_format XLSX = {
    "xlsx", "this is an .xlsx or .ods workbook or a zip archive: save or unpack the table as CSV. "
            "For .xlsx you can also use " PIP_COMMAND("excel")};
const foreign_format PARQUET_OUTPUT = {"write-parquet",
                                       "to write Parquet, use " PIP_COMMAND("parquet")};

const foreign_format ONNX_OUTPUT = {"write-onnx", "to write ONNX, use " PIP_COMMAND("onnx")};

extern char **environ; // NOLINT(readability-redundant-declaration): macOS does not declare it

/* Without the current folder on its path, so that no file there can pass for a module. */
static const char PROGRAM[] = "import sys; sys.path[:] = filter(None, sys.path); "
                              "from keepfit._convert import main; main(*sys.argv[1:])";

/* An object, perhaps after a byte-order mark and spaces. */
static bool starts_as_json(const unsigned char *at, const unsigned char *end) {
    at += end - at >= 3 && memcmp(at, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    for (const char *wanted = "{\""; *wanted; wanted++) {
        while (at < end && isspace(*at))
            at++;
        if (at == end || *at++ != (unsigned char)*wanted)
            return false;
    }
    return true;
}

const foreign_format *foreign_format_of(const unsigned char *start, size_t size) {
    static const struct {
        const char *signature;
        const foreign_format *format;
    } KNOWN[] = {{"PAR1\x15", &PARQUET},
                 {"ARROW1", &ARROW},
                 {"\xFF\xFF\xFF\xFF", &ARROW}, /* a stream */
                 {"PK\x03\x04", &XLSX}};
    for (size_t i = 0; i < sizeof KNOWN / sizeof *KNOWN; i++) {
        size_t length = strlen(KNOWN[i].signature);
        if (size >= length && memcmp(start, KNOWN[i].signature, length) == 0)
            return KNOWN[i].format;
    }
    return starts_as_json(start, start + size) ? &JSON_LINES : NULL;
}

static const char *or_empty(const char *text) {
    return text ? text : "";
}

/* Gives 0 or an errno. */
static int spawn(converter *child, const char *const *words, int input, int output) {
    const int streams[] = {input, output, fileno(child->complaints)};
    posix_spawn_file_actions_t actions;
    int cause = posix_spawn_file_actions_init(&actions);
    if (cause)
        return cause;
    for (int i = STDIN_FILENO; i <= STDERR_FILENO && !cause; i++)
        cause = posix_spawn_file_actions_adddup2(&actions, streams[i], i);
    signal(SIGCHLD, SIG_DFL); /* if it were ignored, the exit status would be lost */
    if (!cause)
        cause =
            posix_spawnp(&child->process, words[0], &actions, NULL, (char *const *)words, environ);
    posix_spawn_file_actions_destroy(&actions);
    return cause;
}

/* The words are those that Options.of takes in the converter. */
static int spawn_for(converter *child, const char *python, const conversion *task, int input,
                     int output) {
    const reader_options *options = task->options;
    char rows[24];
    snprintf(rows, sizeof rows, "%zu", task->rows);
    const char *first[] = {python,
                           "-c",
                           PROGRAM,
                           task->format->name,
                           or_empty(task->path),
                           or_empty(options->sheet),
                           or_empty(options->model_path),
                           or_empty(options->zones),
                           or_empty(options->decimal),
                           or_empty(options->key),
                           rows,
                           options->shows_all ? "all" : ""};
    size_t count = sizeof first / sizeof *first;
    const char **words = (const char **)calloc(count + options->shown_count + 1, sizeof *words);
    if (!words)
        return ENOMEM;
    memcpy((void *)words, (const void *)first, sizeof first);
    for (size_t i = 0; i < options->shown_count; i++)
        words[count + i] = options->shown[i];
    int cause = spawn(child, words, input, output);
    free((void *)words);
    return cause;
}

static kf_status start(converter *child, const conversion *task, int file, bool reads,
                       int *pipe_end, kf_error *error) {
    const char *python = getenv("KEEPFIT_PYTHON");
    if (!python || !*python)
        return refuse(error, 0, "%s", task->format->without);
    int ends[2];
    child->complaints = tmpfile();
    if (!child->complaints || pipe(ends) != 0)
        return refuse_for_system(error, "start the converter");
    fcntl(ends[0], F_SETFD, FD_CLOEXEC);
    fcntl(ends[1], F_SETFD, FD_CLOEXEC);
#ifdef F_SETPIPE_SZ /* so that the converter can be a table ahead */
    fcntl(ends[0], F_SETPIPE_SZ, MEGABYTE);
#endif
    int cause = spawn_for(child, python, task, reads ? file : ends[0], reads ? ends[1] : file);
    close(ends[reads]);
    *pipe_end = ends[!reads];
    if (!cause)
        return KF_OK;
    close(*pipe_end);
    *pipe_end = -1;
    child->process = 0;
    errno = cause;
    return refuse_for_system(error, "run the Python that KEEPFIT_PYTHON names");
}

kf_status converter_read(converter *child, const conversion *task, int file, int *pipe_end,
                         kf_error *error) {
    return start(child, task, file, true, pipe_end, error);
}

kf_status converter_write(converter *child, const conversion *task, int file, int *pipe_end,
                          kf_error *error) {
    return start(child, task, file, false, pipe_end, error);
}

static bool ended_well(converter *child) {
    int status = -1;
    while (waitpid(child->process, &status, 0) < 0 && errno == EINTR) {
    }
    child->process = 0;
    return status == 0;
}

kf_status converter_finish(converter *child, kf_error *error) {
    if (child->process == 0 || ended_well(child))
        return KF_OK;
    char last[sizeof error->message] = "the converter was stopped, perhaps for lack of memory";
    rewind(child->complaints);
    while (fgets(last, sizeof last, child->complaints)) {
    }
    return refuse(error, 0, "%.*s", (int)strcspn(last, "\n"), last);
}

void converter_close(converter *child) {
    if (child->process > 0) {
        kill(child->process, SIGKILL);
        ended_well(child);
    }
    if (child->complaints)
        fclose(child->complaints);
    child->complaints = NULL;
}
