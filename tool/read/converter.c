#include "read/converter.h"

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
    "parquet", "this is a Parquet file: convert it to CSV, or use " PIP_COMMAND("parquet")};
static const foreign_format ARROW = {
    "arrow", "this is an Arrow file: convert it to CSV, or use " PIP_COMMAND("parquet")};
static const foreign_format XLSX = {
    "xlsx", "this is an .xlsx or .ods workbook or a zip archive: save or unpack the table as CSV. "
            "For .xlsx you can also use " PIP_COMMAND("excel")};
const foreign_format PARQUET_OUTPUT = {"write-parquet",
                                       "to write Parquet, use " PIP_COMMAND("parquet")};

/* Without the current folder on its path, so that no file there can pass for a module. */
static const char PROGRAM[] = "import sys; sys.path[:] = filter(None, sys.path); "
                              "from keepfit._convert import main; main(*sys.argv[1:])";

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
    return NULL;
}

static const char *or_empty(const char *text) {
    return text ? text : "";
}

/* Gives 0 or an errno. */
static int spawn(converter *child, const char *python, const conversion *task, int input,
                 int output) {
    const char *words[] = {python,
                           "-c",
                           PROGRAM,
                           task->format->name,
                           or_empty(task->sheet),
                           or_empty(task->model_path),
                           or_empty(task->decimal),
                           NULL};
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
            posix_spawnp(&child->process, python, &actions, NULL, (char *const *)words, environ);
    posix_spawn_file_actions_destroy(&actions);
    return cause;
}

static kf_status start(converter *child, const conversion *task, int file, bool reads,
                       int *pipe_end, kf_error *error) {
    const char *python = getenv("KEEPFIT_PYTHON");
    if (!python || !*python)
        return refuse(error, 0, "%s", task->format->without);
    int ends[2];
    child->complaints = tmpfile();
    if (!child->complaints || pipe2(ends, O_CLOEXEC) != 0)
        return refuse_for_system(error, "start the converter");
    int cause = spawn(child, python, task, reads ? file : ends[0], reads ? ends[1] : file);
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

kf_status converter_write(converter *child, const foreign_format *format, int file, int *pipe_end,
                          kf_error *error) {
    return start(child, &(conversion){format}, file, false, pipe_end, error);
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
