/* Starting an evolution, and getting each generation's trials run. */
#include "evolve/evolve.h"

#include <math.h>

enum { SEED_BITS = 53 }; /* as many as a setting can hold */

kf_population kf_population_new(const kf_evolution *evolution, size_t generations) {
    kf_population population = {.bar = INFINITY, .generations = generations};
    population.individual = KF_NEW(&population.arena, kf_individual, evolution->size + 1);
    population.history = KF_NEW(&population.arena, kf_generation, generations);
    return population;
}

static kf_status found(kf_evolution *evolution, kf_error *error) {
    evolution->size = (size_t)evolution->settings->evolve.population;
    evolution->genome = kf_genome_of(evolution->settings);
    if (evolution->genome.count == 0)
        return kf_fail(error, KF_BAD_ARGUMENT,
                       "every gene is pinned by a setting, so nothing can evolve");
    evolution->population = kf_population_new(evolution, 0);
    KF_TRY(kf_arena_check(&evolution->population.arena, error));
    kf_random random = {kf_seed_for(~(uint64_t)evolution->settings->seed, 0)};
    for (size_t i = 0; i < evolution->size; i++)
        evolution->population.individual[i] = kf_founder(evolution, &random);
    return KF_OK;
}

static kf_status start(kf_evolution *evolution, const kf_table *table, const kf_replay *replay,
                       const kf_settings *settings, kf_error *error) {
    kf_replay plan;
    kf_read_struct(&plan, sizeof plan, replay);
    if (plan.test)
        return kf_fail(error, KF_BAD_ARGUMENT,
                       "an evolution holds back rows of its own, and must not see test rows");
    KF_TRY(kf_settings_copy(settings, &evolution->settings, error));
    KF_TRY(found(evolution, error));
    kf_job job = kf_job_start(NULL, error);
    job.run.threads = 1;
    KF_TRY(kf_trial_data_prepare(table, replay, evolution->settings, &evolution->arena,
                                 &evolution->notices, &job, &evolution->data));
    return evolution->notices.sentences.failed ? kf_fail_no_memory(error) : KF_OK;
}

kf_status kf_evolution_new(const kf_table *table, const kf_replay *replay,
                           const kf_settings *settings, kf_evolution **evolution, kf_error *error) {
    kf_arena arena = {0};
    *evolution = KF_NEW(&arena, kf_evolution, 1);
    KF_TRY(kf_arena_check(&arena, error));
    (*evolution)->arena = arena;
    kf_status status = start(*evolution, table, replay, settings, error);
    if (status != KF_OK) {
        kf_evolution_free(*evolution);
        *evolution = NULL;
    }
    return status;
}

void kf_evolution_free(kf_evolution *evolution) {
    if (!evolution)
        return;
    kf_settings_free(evolution->settings);
    kf_notices_free(&evolution->notices);
    kf_arena_free(&evolution->population.arena);
    kf_arena_free(&evolution->arena);
}

kf_status kf_individual_settings(const kf_evolution *evolution, size_t index,
                                 kf_settings **settings, kf_error *error) {
    KF_TRY(kf_settings_copy(evolution->settings, settings, error));
    for (size_t g = 0; index < evolution->size && g < evolution->genome.count; g++)
        kf_setting_set_number(*settings, evolution->genome.gene[g],
                              evolution->population.individual[index].gene[g]);
    return KF_OK;
}

/* A generation shares one seed, so that luck with rows and first weights favours nobody. */
static kf_status trial_settings(const kf_evolution *evolution, size_t index, kf_settings **settings,
                                kf_error *error) {
    const kf_setting *seed;
    KF_TRY(kf_setting_find("seed", &seed, error));
    KF_TRY(kf_individual_settings(evolution, index, settings, error));
    uint64_t bits =
        kf_seed_for((uint64_t)evolution->settings->seed, evolution->population.generations);
    kf_setting_set_number(*settings, seed, (double)(bits >> (64 - SEED_BITS)));
    return KF_OK;
}

static double bar_for(const kf_evolution *evolution, size_t index) {
    bool is_child = index >= kf_survivors(evolution) && index < evolution->size;
    return is_child ? evolution->population.bar : INFINITY;
}

static kf_status trial_text(const kf_evolution *evolution, size_t index, char **text,
                            kf_error *error) {
    kf_settings *settings;
    KF_TRY(trial_settings(evolution, index, &settings, error));
    kf_writer out = {0};
    kf_trial_write(&evolution->data, settings, bar_for(evolution, index), &out);
    kf_settings_free(settings);
    return kf_writer_finish(&out, (void **)text, NULL, error);
}

kf_status kf_evolution_ask(const kf_evolution *evolution, char **json, kf_error *error) {
    kf_json out = {0};
    kf_json_object(&out, NULL);
    kf_json_array(&out, "trials");
    for (size_t i = 0; i <= evolution->size; i++) {
        char *trial = NULL;
        out.out.failed |= trial_text(evolution, i, &trial, error) != KF_OK;
        kf_json_text(&out, NULL, trial);
        kf_free(trial);
    }
    kf_json_end_array(&out);
    kf_json_end_object(&out);
    return kf_json_finish(&out, json, error);
}

/* Fills in the errors of one individual. */
typedef struct {
    const kf_evolution *evolution;
    const char *const *results; /* if they were found elsewhere */
    kf_trial_errors *errors;
} generation;

static kf_status read_result(void *context, size_t index, size_t worker, kf_job *job) {
    (void)worker;
    const generation *due = context;
    char *trial;
    KF_TRY(trial_text(due->evolution, index, &trial, job->error));
    bool fits = kf_trial_read_result(trial, due->results[index], &due->errors[index]);
    kf_free(trial);
    if (!fits)
        return kf_fail(job->error, KF_BAD_ARGUMENT,
                       "result %zu is not the result of trial %zu of this generation", index,
                       index);
    return KF_OK;
}

static kf_status run_trial(void *context, size_t index, size_t worker, kf_job *job) {
    (void)worker;
    const generation *due = context;
    const kf_evolution *evolution = due->evolution;
    job->stage = "evolving";
    job->start = job->fraction = (double)index / (double)(evolution->size + 1);
    kf_settings *settings;
    KF_TRY(trial_settings(evolution, index, &settings, job->error));
    kf_status status = kf_trial_run(&evolution->data, settings, bar_for(evolution, index), job,
                                    &due->errors[index]);
    kf_settings_free(settings);
    return status;
}

static kf_status complete(kf_evolution *evolution, kf_task *find_errors, const char *const *results,
                          kf_job *job) {
    kf_arena scratch = {0};
    generation due = {evolution, results, KF_NEW(&scratch, kf_trial_errors, evolution->size + 1)};
    KF_TRY(kf_arena_check(&scratch, job->error));
    kf_status status = kf_parallel(job, evolution->size + 1, find_errors, &due);
    if (status == KF_OK)
        status = kf_evolution_advance(evolution, due.errors, job->error);
    kf_arena_free(&scratch);
    return status;
}

kf_status kf_evolution_tell(kf_evolution *evolution, const char *const *results, size_t count,
                            kf_error *error) {
    if (count != evolution->size + 1)
        return kf_fail(error, KF_BAD_ARGUMENT, "%zu trials are due, but %zu results were given",
                       evolution->size + 1, count);
    kf_job job = kf_job_start(&(kf_run){.size = sizeof(kf_run), .threads = 1}, error);
    return complete(evolution, read_result, results, &job);
}

kf_status kf_evolution_step(kf_evolution *evolution, const kf_run *run, kf_error *error) {
    kf_job job = kf_job_start(run, error);
    return complete(evolution, run_trial, NULL, &job);
}
