/* From one generation to the next: the fitter half survives, and each survivor has one child.
 *
 * The paper ranks by the latest trial alone. One trial is noisy, so the quick method averages an
 * individual's recent ones, and trusts it the more, the more it has had. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "evolve/evolve.h"

enum { MOST_TRIALS_REMEMBERED = 8 };
static const double HOPELESS = 2; /* times the error of the worst survivor */

typedef struct {
    double key;
    size_t index;
} place;

static int compare_places(const void *left, const void *right) {
    const place *a = left, *b = right;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

static kf_generation summarise(const kf_evolution *evolution, const kf_trial_errors *errors,
                               place *ranking) {
    size_t size = evolution->size;
    kf_generation summary = {.unevolved = errors[size].last};
    for (size_t i = 0; i < size; i++) {
        ranking[i] = (place){errors[i].last, i};
        summary.stopped += isinf(errors[i].last) != 0;
    }
    qsort(ranking, size, sizeof *ranking, compare_places);
    summary.best = ranking[0].key;
    summary.median = ranking[(size - 1) / 2].key;
    for (size_t g = 0; g < evolution->genome.count; g++)
        summary.gene[g] = kf_gene_mean(evolution, g);
    return summary;
}

static bool has_a_record(const kf_individual *individual, double latest) {
    return individual->trials > 0 && isfinite(individual->error) && isfinite(latest);
}

/* How much harder this generation's held-back rows are than the last one's, for the survivors. */
static double hardening(const kf_evolution *evolution, const kf_trial_errors *errors) {
    double total = 0, count = 0;
    for (size_t i = 0; i < evolution->size; i++) {
        const kf_individual *individual = &evolution->population.individual[i];
        if (has_a_record(individual, errors[i].last)) {
            total += errors[i].last - individual->error;
            count++;
        }
    }
    return count > 0 ? total / count : 0;
}

static kf_individual after_trial(kf_individual individual, double latest, double shift,
                                 bool remembers) {
    if (!remembers || !has_a_record(&individual, latest)) {
        individual.trials = 1;
        individual.error = latest;
        return individual;
    }
    individual.trials += individual.trials < MOST_TRIALS_REMEMBERED;
    individual.error += shift;
    individual.error = fmax(0, individual.error + (latest - individual.error) / individual.trials);
    return individual;
}

/* As if each had had one more trial, with the median's error. */
static double sober_error(const kf_individual *individual, double median) {
    if (isinf(median))
        return individual->error;
    return (individual->trials * individual->error + median) / (individual->trials + 1);
}

static void select_survivors(const kf_evolution *evolution, const kf_trial_errors *errors,
                             place *ranking, kf_population *next) {
    const kf_individual *old = evolution->population.individual;
    bool quick = evolution->settings->evolve.method == KF_EVOLVE_QUICK;
    double shift = hardening(evolution, errors);
    size_t size = evolution->size;
    for (size_t i = 0; i < size; i++) {
        kf_individual tried = after_trial(old[i], errors[i].last, shift, quick);
        ranking[i] = (place){sober_error(&tried, next->history[next->generations - 1].median), i};
    }
    qsort(ranking, size, sizeof *ranking, compare_places);
    next->bar = quick ? 0 : INFINITY;
    for (size_t rank = 0; rank < kf_survivors(evolution); rank++) {
        size_t i = ranking[rank].index;
        next->individual[rank] = after_trial(old[i], errors[i].last, shift, quick);
        next->bar = fmax(next->bar, HOPELESS * fmax(errors[i].first, errors[i].last));
    }
    next->individual[size] = after_trial(old[size], errors[size].last, shift, quick);
}

static void breed(const kf_evolution *evolution, kf_population *next) {
    kf_random random = {kf_seed_for(~(uint64_t)evolution->settings->seed, next->generations)};
    size_t survivors = kf_survivors(evolution);
    for (size_t mother = 0; survivors + mother < evolution->size; mother++) {
        size_t father = (mother + 1 + kf_random_below(&random, survivors - 1)) % survivors;
        next->individual[survivors + mother] =
            kf_child(evolution, &next->individual[mother], &next->individual[father], &random);
    }
}

kf_status kf_evolution_advance(kf_evolution *evolution, const kf_trial_errors *errors,
                               kf_error *error) {
    kf_population *old = &evolution->population;
    kf_population next = kf_population_new(evolution, old->generations + 1);
    place *ranking = KF_NEW(&next.arena, place, evolution->size);
    if (next.arena.failed) {
        kf_arena_free(&next.arena);
        return kf_fail_no_memory(error);
    }
    memcpy(next.history, old->history, old->generations * sizeof *old->history);
    next.history[old->generations] = summarise(evolution, errors, ranking);
    select_survivors(evolution, errors, ranking, &next);
    breed(evolution, &next);
    kf_arena_free(&old->arena);
    *old = next;
    return KF_OK;
}
