/* Drawing, crossing and mutating genes. The paper's method takes each as the number that it is.
 * The quick one takes a log gene by its logarithm, and mutates only some genes of each child. */
#include <math.h>

#include "base/number.h"
#include "evolve/evolve.h"

enum { DIGITS = 3 }; /* enough for any gene, and a settings file stays readable */
static const double QUICK_MUTATION_CHANCE = 0.3;
static const double LOG_GENE_REACH = 1e-3; /* the least value, as a share of the least first one */

kf_genome kf_genome_of(const kf_settings *settings) {
    kf_genome genome = {0};
    for (const kf_setting *row = kf_learner_group(settings)->settings; row->name; row++)
        if (row->gene.scale != KF_NO_GENE && kf_setting_source(settings, row) != KF_BY_NAME &&
            genome.count < KF_MOST_GENES)
            genome.gene[genome.count++] = row;
    return genome;
}

static bool is_log(const kf_setting *setting) {
    return setting->gene.scale == KF_LOG_GENE;
}

static bool is_quick(const kf_evolution *evolution) {
    return evolution->settings->evolve.method == KF_EVOLVE_QUICK;
}

/* A count stays in its starting range, since more of anything takes longer. */
static double made_valid(const kf_setting *setting, double value) {
    if (setting->type != KF_SETTING_REAL)
        return round(fmin(fmax(value, setting->gene.low), setting->gene.high));
    if (is_log(setting))
        value = fmax(value, LOG_GENE_REACH * setting->gene.low);
    kf_parse_double(kf_format_rounded(value, DIGITS).text, &value);
    return fmin(fmax(value, setting->low), setting->high);
}

static double between(double a, double b, bool by_logarithm, kf_random *random) {
    double share = kf_random_uniform(random);
    return by_logarithm ? a * pow(b / a, share) : a + share * (b - a);
}

/* The paper does not say how wide its Gaussian is. Its rates settle in narrow bands that lie orders
 * of magnitude apart, so for a log gene the width here is in proportion to the value. */
static double mutated(const kf_evolution *evolution, const kf_setting *setting, double value,
                      kf_random *random) {
    if (is_quick(evolution) && kf_random_uniform(random) >= QUICK_MUTATION_CHANCE)
        return value;
    double jolt = evolution->settings->evolve.mutation * kf_random_normal(random);
    if (!is_log(setting))
        return value + jolt * (setting->gene.high - setting->gene.low);
    jolt *= log(setting->gene.high / setting->gene.low);
    return is_quick(evolution) ? value * exp(jolt) : fabs(value + jolt * value);
}

kf_individual kf_founder(const kf_evolution *evolution, kf_random *random) {
    kf_individual founder = {0};
    for (size_t g = 0; g < evolution->genome.count; g++) {
        const kf_setting *setting = evolution->genome.gene[g];
        founder.gene[g] =
            made_valid(setting, between(setting->gene.low, setting->gene.high,
                                        is_quick(evolution) && is_log(setting), random));
    }
    return founder;
}

kf_individual kf_child(const kf_evolution *evolution, const kf_individual *mother,
                       const kf_individual *father, kf_random *random) {
    kf_individual child = {0};
    for (size_t g = 0; g < evolution->genome.count; g++) {
        const kf_setting *setting = evolution->genome.gene[g];
        double value = between(mother->gene[g], father->gene[g],
                               is_quick(evolution) && is_log(setting), random);
        child.gene[g] = made_valid(setting, mutated(evolution, setting, value, random));
    }
    return child;
}

double kf_gene_mean(const kf_evolution *evolution, size_t gene) {
    bool by_logarithm = is_log(evolution->genome.gene[gene]);
    double mean = 0;
    for (size_t i = 0; i < evolution->size; i++) {
        double value = evolution->population.individual[i].gene[gene];
        mean += (by_logarithm ? log(value) : value) / (double)evolution->size;
    }
    return by_logarithm ? exp(mean) : mean;
}
