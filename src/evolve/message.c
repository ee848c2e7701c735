/* Trials and results as text, for engines that run them elsewhere.
 *
 * A trial is a settings file whose first line, a comment, holds the data's fingerprint and the bar.
 * A result is a hash of its trial and the two errors. Numbers travel as their bits, in hex. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/random.h"
#include "evolve/trial.h"
#include "settings/table.h"

static const char TRIAL[] = "# keepfit " KF_VERSION " trial", RESULT[] = "result";

typedef union {
    double number;
    uint64_t bits;
} word;

static void write_words(kf_writer *out, const char *title, const word *words, size_t count) {
    kf_print(out, "%s", title);
    for (size_t i = 0; i < count; i++)
        kf_print(out, " %" PRIx64, words[i].bits);
    kf_print(out, "\n");
}

static bool read_words(const char *text, const char *title, word *words, size_t count) {
    if (!text || strncmp(text, title, strlen(title)) != 0)
        return false;
    text += strlen(title);
    for (size_t i = 0; i < count; i++) {
        char *end;
        words[i].bits = strtoull(text, &end, 16);
        if (end == text)
            return false;
        text = end;
    }
    return *text == '\n';
}

static word tag_of(const char *trial) {
    return (word){.bits = kf_hash(trial, strlen(trial), 0)};
}

void kf_trial_write(const kf_trial_data *data, const kf_settings *settings, double bar,
                    kf_writer *out) {
    write_words(out, TRIAL, (word[]){{.bits = data->fingerprint}, {bar}}, 2);
    kf_settings_write(settings, NULL, KF_BY_PRESET, out);
}

bool kf_trial_read_result(const char *trial, const char *result, kf_trial_errors *errors) {
    word words[3];
    if (!read_words(result, RESULT, words, 3) || words[0].bits != tag_of(trial).bits)
        return false;
    *errors = (kf_trial_errors){words[1].number, words[2].number};
    return errors->first >= 0 && errors->last >= 0;
}

static kf_status run_text(const char *trial, const kf_table *table, const kf_replay *replay,
                          kf_settings *settings, kf_arena *arena, kf_job *job,
                          kf_trial_errors *errors) {
    word words[2];
    if (!read_words(trial, TRIAL, words, 2))
        return kf_fail(job->error, KF_BAD_ARGUMENT, "this is not a trial of keepfit " KF_VERSION);
    KF_TRY(kf_settings_parse(settings, trial, job->error));
    kf_trial_data data;
    KF_TRY(kf_trial_data_prepare(table, replay, settings, arena, NULL, job, &data));
    if (data.fingerprint != words[0].bits)
        return kf_fail(job->error, KF_BAD_DATA,
                       "the trial is of an evolution on other rows or other batches");
    return kf_trial_run(&data, settings, words[1].number, job, errors);
}

kf_status kf_evolution_trial(const char *trial, const kf_table *table, const kf_replay *replay,
                             const kf_run *run, char **result, kf_error *error) {
    *result = NULL;
    kf_job job = kf_job_start(run, error);
    kf_settings *settings;
    KF_TRY(kf_settings_new(&settings, error));
    kf_arena arena = {0};
    kf_trial_errors errors;
    kf_status status = run_text(trial, table, replay, settings, &arena, &job, &errors);
    kf_arena_free(&arena);
    kf_settings_free(settings);
    KF_TRY(status);
    kf_writer out = {0};
    write_words(&out, RESULT, (word[]){tag_of(trial), {errors.first}, {errors.last}}, 3);
    return kf_writer_finish(&out, (void **)result, NULL, error);
}
