/* The inside of an evolution (Bullinaria 2009, section 4). */
#ifndef KF_EVOLVE_EVOLVE_H
#define KF_EVOLVE_EVOLVE_H

#include "base/random.h"
#include "evolve/trial.h"
#include "settings/table.h"

enum { KF_MOST_GENES = 32 };

/* The settings that evolve: the learner's genes, less those that are pinned. */
typedef struct {
    size_t count;
    const kf_setting *gene[KF_MOST_GENES];
} kf_genome;

typedef struct {
    double gene[KF_MOST_GENES];
    uint32_t trials; /* that `error` rests on; 0 for a newcomer */
    double error;    /* as it would be on the latest held-back rows; may be infinite */
} kf_individual;

typedef struct {
    double best, median, unevolved; /* errors */
    uint32_t stopped;               /* trials that diverged or were hopeless */
    double gene[KF_MOST_GENES];     /* the population's means */
} kf_generation;

/* All that changes from one generation to the next. */
typedef struct {
    kf_arena arena;
    /* The survivors, fittest first, and then their children. One more follows them: it stands for
     * the settings as they were given, and never breeds. */
    kf_individual *individual;
    double bar; /* a child that errs more than this on the first batch is hopeless */
    size_t generations;
    kf_generation *history;
} kf_population;

struct kf_evolution {
    kf_arena arena;
    kf_settings *settings;
    kf_notices notices;
    kf_trial_data data;
    kf_genome genome;
    size_t size; /* of the population */
    kf_population population;
};

static inline size_t kf_survivors(const kf_evolution *evolution) {
    return (evolution->size + 1) / 2;
}

/* The settings that individual `index` stands for. The caller frees them. */
kf_status kf_individual_settings(const kf_evolution *evolution, size_t index,
                                 kf_settings **settings, kf_error *error);

/* Allocates a population with room for the history of `generations`. Check its arena. */
kf_population kf_population_new(const kf_evolution *evolution, size_t generations);

/* ---- Genes, in evolve_genes.c --------------------------------------------------------------- */

kf_genome kf_genome_of(const kf_settings *settings);
kf_individual kf_founder(const kf_evolution *evolution, kf_random *random);
kf_individual kf_child(const kf_evolution *evolution, const kf_individual *mother,
                       const kf_individual *father, kf_random *random);

/* Over the population, on the gene's own scale. */
double kf_gene_mean(const kf_evolution *evolution, size_t gene);

/* ---- Selection, in evolve_select.c ---------------------------------------------------------- */

/* Moves on a generation, given the errors of every individual. A failure changes nothing. */
kf_status kf_evolution_advance(kf_evolution *evolution, const kf_trial_errors *errors,
                               kf_error *error);

#endif
