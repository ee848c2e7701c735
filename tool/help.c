#include "help.h"

#include <stdlib.h>
#include <string.h>

#include "layout.h"
#include "options.h"

enum { HELP_INDENT = 24 };

void print_overview(const command *const *commands) {
    puts("keepfit learns from a table, then keeps learning from each new batch without the\n"
         "old rows.\n\n"
         "  keepfit train january.csv --target price -o price.kf\n"
         "  keepfit update price.kf february.csv\n"
         "  keepfit predict price.kf march.csv\n\n"
         "Commands:");
    for (; *commands; commands++)
        print_field((*commands)->name, "%s", (*commands)->summary);
    puts("\nDATA is a CSV, TSV or LIBSVM file, gzipped or not, or - for standard input.\n"
         "Exit status: 0 done, 1 bad data or file, 2 bad usage, 3 update refused.\n"
         "See also: keepfit COMMAND --help, keepfit --version, man keepfit.");
}

static void print_option(const option_spec *spec) {
    const char *letter = strcmp(spec->name, "output") == 0 ? "-o, " : "";
    char *label = format_text("  %s--%s", letter, spec->name);
    if (spec->value)
        append_text(&label, " %s", spec->value);
    print_hanging(label, HELP_INDENT, spec->help);
    free(label);
}

void print_help(const command *chosen) {
    printf("Usage: keepfit %s %s\n\n%s\n", chosen->name, chosen->usage, chosen->summary);
    option_group groups[MOST_OPTION_GROUPS];
    size_t count = option_groups(chosen, groups);
    for (size_t g = 0; g < count; g++) {
        printf("\n%s:\n", groups[g].title);
        for (const option_spec *spec = groups[g].options; spec->name; spec++)
            print_option(spec);
    }
}
