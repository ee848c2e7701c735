/* Files that appear whole or not at all: each is written under another name, then renamed. */
#ifndef KEEPFIT_TOOL_OUTPUT_H
#define KEEPFIT_TOOL_OUTPUT_H

#include <stdio.h>

typedef struct output {
    FILE *file;
    const char *name;
    char *path, *temporary; /* NULL where the file is written directly: a pipe or a device */
    struct output *next;
} output;

/* NULL and "-" are standard output. */
output *output_open(const char *path);

/* Ends the program if a write has failed. */
void output_check(const output *out);

/* Puts the file in its place, and frees `out`. */
void output_finish(output *out);

/* All three steps at once. */
void write_output(const char *path, const void *bytes, size_t size);

/* Ends the program unless `path` could be written. It leaves no trace. */
void try_output(const char *path);

/* Removes what is unfinished. Safe in a signal handler. */
void discard_outputs(void);

/* The exit status then answers for the model: a summary that is lost is only a warning. */
void model_was_saved(const char *path);

/* Ends the program if what was printed did not arrive; quietly, if it met a closed pipe. */
void finish_standard_output(void);

#endif
