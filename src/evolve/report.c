#include <math.h>

#include "evolve/evolve.h"
#include "metrics/scores.h"

enum { FITTEST_ONE_IN = 10 };

/* Until a generation is complete, the settings that were given are the best that are known. */
static size_t index_of_rank(const kf_evolution *evolution, size_t rank) {
    return evolution->population.generations > 0 ? rank : evolution->size;
}

/* Only how to learn, so that the file serves any table. */
static void write_settings_file(const kf_evolution *evolution, size_t rank, const char *key,
                                kf_json *json) {
    kf_settings *settings;
    if (kf_individual_settings(evolution, index_of_rank(evolution, rank), &settings, NULL) !=
        KF_OK) {
        json->out.failed = true;
        return;
    }
    kf_writer text = {0};
    kf_print(&text, "learner=%s\n", kf_learner_group(settings)->name);
    kf_settings_write(settings, kf_learner_group(settings), KF_BY_PRESET, &text);
    json->out.failed |= text.failed;
    kf_json_text(json, key, (const char *)text.bytes);
    kf_writer_free(&text);
    kf_settings_free(settings);
}

static void write_genes(const kf_evolution *evolution, kf_json *json) {
    const kf_population *population = &evolution->population;
    kf_json_array(json, "genes");
    for (size_t g = 0; g < evolution->genome.count; g++) {
        const kf_setting *setting = evolution->genome.gene[g];
        kf_json_object(json, NULL);
        kf_json_text(json, "name", setting->name);
        kf_json_text(json, "scale", setting->gene.scale == KF_LOG_GENE ? "log" : "linear");
        kf_json_number(json, "value",
                       population->generations ? population->individual[0].gene[g] : NAN);
        kf_json_end_object(json);
    }
    kf_json_end_array(json);
}

static void write_generation(const kf_evolution *evolution, size_t index, kf_json *json) {
    const kf_generation *generation = &evolution->population.history[index];
    kf_json_object(json, NULL);
    kf_json_number(json, "generation", (double)index + 1);
    kf_json_number(json, "best", generation->best);
    kf_json_number(json, "median", generation->median);
    kf_json_number(json, "unevolved", generation->unevolved);
    kf_json_number(json, "stopped", generation->stopped);
    kf_json_object(json, "genes");
    for (size_t g = 0; g < evolution->genome.count; g++)
        kf_json_number(json, evolution->genome.gene[g]->name, generation->gene[g]);
    kf_json_end_object(json);
    kf_json_end_object(json);
}

/* Lower is better for every error, so a ranking's is what it lacks of 1. */
static const char *metric_of(const kf_evolution *evolution) {
    kf_metric metric = kf_fitness_metric(evolution->settings);
    return metric.chosen == KF_METRIC_AUC                 ? "one_minus_auc"
           : metric.chosen == KF_METRIC_AVERAGE_PRECISION ? "one_minus_average_precision"
                                                          : kf_score_name(metric);
}

static double error_of(const kf_individual *individual) {
    return individual->trials > 0 ? individual->error : NAN;
}

static void write_verdict(const kf_evolution *evolution, kf_json *json) {
    double error = error_of(&evolution->population.individual[0]);
    double unevolved = error_of(&evolution->population.individual[evolution->size]);
    kf_json_number(json, "error", error);
    kf_json_number(json, "unevolved_error", unevolved);
    kf_notices notices = {0};
    kf_write(&notices.sentences, evolution->notices.sentences.bytes,
             evolution->notices.sentences.size);
    if (error >= unevolved)
        kf_notice(&notices, "The evolved settings are no better yet than those that were given.");
    kf_notices_write(&notices, json);
    kf_notices_free(&notices);
}

kf_status kf_evolution_report(const kf_evolution *evolution, char **report, kf_error *error) {
    kf_json json = {0};
    kf_json_object(&json, NULL);
    kf_json_text(&json, "learner", kf_learner_group(evolution->settings)->name);
    kf_json_text(&json, "target", evolution->settings->target);
    kf_json_text(&json, "metric", metric_of(evolution));
    kf_json_number(&json, "population", (double)evolution->size);
    kf_json_number(&json, "generations", (double)evolution->population.generations);
    write_settings_file(evolution, 0, "settings", &json);
    kf_json_array(&json, "fittest");
    for (size_t rank = 0; rank * FITTEST_ONE_IN < evolution->size; rank++)
        write_settings_file(evolution, rank, NULL, &json);
    kf_json_end_array(&json);
    write_genes(evolution, &json);
    kf_json_array(&json, "history");
    for (size_t i = 0; i < evolution->population.generations; i++)
        write_generation(evolution, i, &json);
    kf_json_end_array(&json);
    write_verdict(evolution, &json);
    kf_json_end_object(&json);
    return kf_json_finish(&json, report, error);
}
