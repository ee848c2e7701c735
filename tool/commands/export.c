#include <stdlib.h>
#include <string.h>

#include "fail.h"
#include "figures.h"
#include "models.h"
#include "output.h"
#include "result.h"

static void summarise(const arguments *args, const json_t *report) {
    print_line(stdout, "Wrote %s (%s).", option(args, "output"),
               byte_size(number_at(report, "bytes")).text);
}

static int export_model(const arguments *args) {
    const char *format = option(args, "format"), *path = option(args, "output");
    if (strcmp(format, "onnx") == 0)
        die_usage(
            "ONNX files are written by the Python package: keepfit.load(MODEL).to_onnx(OUT).");
    kf_model *model = load_model(args->operands[0]);
    void *bytes;
    size_t size;
    check(kf_export(model, format, &bytes, &size, &failure));
    write_output(path, bytes, size);
    if (strcmp(path, "-") != 0)
        show_receipt(args,
                     need(json_pack("{s:s, s:I}", "format", format, "bytes", (json_int_t)size)),
                     summarise);
    kf_free(bytes);
    kf_model_free(model);
    return EXIT_SUCCESS;
}

static const option_spec OPTIONS[] = {
    {"format", "FORMAT",
     "c: a C99 file that predicts; slim: a model that cannot be updated; graph: JSON for "
     "converters",
     REQUIRED},
    {"output", "OUT", "the file to write", REQUIRED | WRITES},
    {0},
};

const command export_command = {
    .name = "export",
    .usage = "MODEL --format c|slim|graph -o OUT",
    .summary = "Write a model in a form for serving.",
    .least_operands = 1,
    .most_operands = 1,
    .options = OPTIONS,
    .run = export_model,
};
