#include "model_log.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "fail.h"
#include "paths.h"
#include "result.h"

/* A line that a kill has cut short is passed over. */
static void read_entries(FILE *file, size_t most, json_t *entries) {
    char *line = NULL;
    size_t room = 0;
    while (getline(&line, &room, file) >= 0) {
        json_t *entry = json_loads(line, 0, NULL);
        if (json_is_object(json_object_get(entry, "report")))
            json_array_append(entries, entry);
        json_decref(entry);
        if (json_array_size(entries) > most)
            json_array_remove(entries, 0);
    }
    free(line);
}

static void read_history(const json_t *description, json_t *entries) {
    for (size_t i = 0; i < length_at(description, "history"); i++) {
        json_t *event = json_array_get(json_object_get(description, "history"), i);
        if (!isnan(number_at(event, "before")))
            json_array_append_new(entries,
                                  need(json_pack("{sssO}", "step", "update", "report", event)));
    }
}

json_t *read_model_log(const char *model_path, const json_t *description, size_t most) {
    json_t *entries = need(json_array());
    char *real = full_path(model_path);
    char *path = format_text("%s.log.jsonl", real ? real : model_path);
    FILE *file = fopen(path, "r");
    if (file)
        read_entries(file, most, entries);
    if (file ? ferror(file) : errno != ENOENT)
        die("cannot read %s: %s.", path, strerror(errno));
    if (file)
        fclose(file);
    else
        read_history(description, entries);
    free(path);
    free(real);
    return entries;
}
