#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "fail.h"
#include "figures.h"
#include "models.h"
#include "output.h"
#include "read/converter.h"
#include "result.h"

static void summarise(const arguments *args, const json_t *report) {
    print_line(stdout, "Wrote %s (%s).", option(args, "output"),
               byte_size(number_at(report, "bytes")).text);
}

static size_t write_native(const kf_model *model, const char *format, const char *path) {
    void *bytes;
    size_t size;
    check(kf_export(model, format, &bytes, &size, &failure));
    write_output(path, bytes, size);
    kf_free(bytes);
    return size;
}

/* Python's library for ONNX builds it from the model's graph. */
static size_t write_onnx(const char *model_path, const char *path) {
    converter child = {0};
    conversion task = {&ONNX_OUTPUT, &(reader_options){.model_path = model_path}};
    int pipe_end;
    if (converter_read(&child, &task, STDIN_FILENO, &pipe_end, &failure) != KF_OK)
        die_of_failure(path, 0);
    FILE *made = need(fdopen(pipe_end, "r"));
    output *out = output_open(path);
    char piece[BUFSIZ];
    size_t size = 0;
    for (size_t count; (count = fread(piece, 1, sizeof piece, made)) > 0; size += count)
        fwrite(piece, 1, count, out->file);
    fclose(made);
    if (converter_finish(&child, &failure) != KF_OK)
        die_of_failure(model_path, 0);
    converter_close(&child);
    output_finish(out);
    return size;
}

static int export_model(const arguments *args) {
    const char *format = option(args, "format"), *path = option(args, "output");
    kf_model *model = load_model(args->operands[0]);
    size_t size = strcmp(format, "onnx") == 0 ? write_onnx(args->operands[0], path)
                                              : write_native(model, format, path);
    if (strcmp(path, "-") != 0)
        show_receipt(args,
                     need(json_pack("{s:s, s:I}", "format", format, "bytes", (json_int_t)size)),
                     summarise);
    kf_model_free(model);
    return EXIT_SUCCESS;
}

static const option_spec OPTIONS[] = {
    {"format", "FORMAT",
     "c: a C99 file that predicts; onnx; slim: a model that cannot be updated; graph: JSON for "
     "converters",
     REQUIRED},
    {"output", "OUT", "the file to write", REQUIRED | WRITES},
    {0},
};

const command export_command = {
    .name = "export",
    .usage = "MODEL --format c|onnx|slim|graph -o OUT",
    .summary = "Write a model in a form for serving.",
    .least_operands = 1,
    .most_operands = 1,
    .options = OPTIONS,
    .run = export_model,
};
