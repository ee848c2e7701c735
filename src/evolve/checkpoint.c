/* The checkpoint: what the evolution was made from, as two hashes, and then its population.
 * Random numbers follow from the seed and the generation, so they need no saving. */
#include <math.h>

#include "evolve/evolve.h"
#include "store/container.h"
#include "store/files.h"

static const kf_file_format FORMAT = {"checkpoint", "\x89KFE\r\n\x1A\n", 1};
static const char SECTION[] = "evolution";

static kf_status hash_settings(const kf_evolution *evolution, uint64_t *hash, kf_error *error) {
    const kf_settings *settings = evolution->settings;
    kf_writer text = {0};
    kf_settings_write_identity(settings, &kf_general_group, &text);
    kf_settings_write_identity(settings, kf_learner_group(settings), &text);
    kf_settings_write_identity(settings, &kf_evolve_group, &text);
    for (size_t g = 0; g < evolution->genome.count; g++)
        kf_write_text(&text, evolution->genome.gene[g]->name);
    bool failed = text.failed;
    *hash = failed ? 0 : kf_hash(text.bytes, text.size, 0);
    kf_writer_free(&text);
    return failed ? kf_fail_no_memory(error) : KF_OK;
}

/* Files hold finite numbers only, so -1 stands for an infinite error. */
static void write_error(kf_writer *out, double error) {
    kf_write_f64(out, isinf(error) ? -1 : error);
}

static double read_error(kf_reader *in) {
    double error = kf_read_f64(in);
    return error < 0 ? INFINITY : error;
}

static void write_genes(kf_writer *out, const kf_genome *genome, const double *genes) {
    for (size_t g = 0; g < genome->count; g++)
        kf_write_f64(out, genes[g]);
}

static void read_genes(kf_reader *in, const kf_genome *genome, double *genes) {
    for (size_t g = 0; g < genome->count; g++)
        genes[g] = kf_read_f64(in);
}

static void write_population(const kf_evolution *evolution, kf_writer *out) {
    const kf_population *population = &evolution->population;
    kf_write_u32(out, (uint32_t)population->generations);
    for (size_t i = 0; i < population->generations; i++) {
        write_error(out, population->history[i].best);
        write_error(out, population->history[i].median);
        write_error(out, population->history[i].unevolved);
        kf_write_u32(out, population->history[i].stopped);
        write_genes(out, &evolution->genome, population->history[i].gene);
    }
    write_error(out, population->bar);
    for (size_t i = 0; i <= evolution->size; i++) {
        kf_write_u32(out, population->individual[i].trials);
        write_error(out, population->individual[i].error);
        write_genes(out, &evolution->genome, population->individual[i].gene);
    }
}

static bool can_breed(const kf_genome *genome, const kf_individual *individual) {
    for (size_t g = 0; g < genome->count; g++) {
        const kf_setting *setting = genome->gene[g];
        double value = individual->gene[g];
        if (value < setting->low || value > setting->high ||
            (setting->gene.scale == KF_LOG_GENE && value <= 0))
            return false;
    }
    return true;
}

static kf_population read_population(const kf_evolution *evolution, kf_reader *in) {
    kf_population population = kf_population_new(evolution, kf_read_count(in, 4 * sizeof(double)));
    if (population.arena.failed)
        return population;
    for (size_t i = 0; i < population.generations; i++) {
        population.history[i].best = read_error(in);
        population.history[i].median = read_error(in);
        population.history[i].unevolved = read_error(in);
        population.history[i].stopped = kf_read_u32(in);
        read_genes(in, &evolution->genome, population.history[i].gene);
    }
    population.bar = read_error(in);
    for (size_t i = 0; i <= evolution->size; i++) {
        kf_individual *individual = &population.individual[i];
        individual->trials = kf_read_u32(in);
        individual->error = read_error(in);
        read_genes(in, &evolution->genome, individual->gene);
        kf_expect(in, i == evolution->size || can_breed(&evolution->genome, individual));
    }
    return population;
}

kf_status kf_evolution_save(const kf_evolution *evolution, const char *path, kf_error *error) {
    uint64_t settings_hash;
    KF_TRY(hash_settings(evolution, &settings_hash, error));
    kf_writer out = {0};
    kf_container_start(&out, &FORMAT);
    size_t begun = kf_section_begin(&out, SECTION);
    kf_write_u64(&out, evolution->data.fingerprint);
    kf_write_u64(&out, settings_hash);
    write_population(evolution, &out);
    kf_section_end(&out, begun);
    void *bytes;
    size_t size;
    KF_TRY(kf_container_finish(&out, &FORMAT, &bytes, &size, error));
    kf_status status = kf_file_replace(path, bytes, size, error);
    kf_free(bytes);
    return status;
}

static kf_status check_origin(const kf_evolution *evolution, kf_reader *in, kf_error *error) {
    uint64_t fingerprint = kf_read_u64(in), saved_hash = kf_read_u64(in), settings_hash;
    KF_TRY(kf_reader_check(in, &evolution->arena, SECTION, error));
    KF_TRY(hash_settings(evolution, &settings_hash, error));
    if (fingerprint == evolution->data.fingerprint && saved_hash == settings_hash)
        return KF_OK;
    return kf_fail(error, KF_BAD_MODEL, "it was made with other %s; delete it to start afresh",
                   saved_hash == settings_hash ? "rows or batches" : "settings");
}

static kf_status resume(kf_evolution *evolution, const kf_writer *contents, kf_error *error) {
    kf_reader sections;
    KF_TRY(kf_container_open(contents->bytes, contents->size, &FORMAT, &sections, error));
    kf_reader in = kf_section_next(&sections, SECTION);
    KF_TRY(check_origin(evolution, &in, error));
    kf_population saved = read_population(evolution, &in);
    kf_status status = kf_section_check(&in, &saved.arena, SECTION, error);
    kf_arena_free(status == KF_OK ? &evolution->population.arena : &saved.arena);
    if (status == KF_OK)
        evolution->population = saved;
    return status;
}

kf_status kf_evolution_resume(kf_evolution *evolution, const char *path, kf_error *error) {
    kf_writer contents = {0};
    kf_status status = kf_container_read(path, &FORMAT, &contents, error);
    if (status == KF_OK)
        status = resume(evolution, &contents, error);
    kf_writer_free(&contents);
    if (status == KF_BAD_MODEL && error) {
        kf_error cause = *error;
        kf_error_start(error, status, "cannot resume from %s: %s", path, cause.message);
    }
    return status;
}
