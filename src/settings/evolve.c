#include "settings/table.h"

#define NAMED(member) .name = "evolve_" #member, .field = KF_FIELD(evolve.member)

static const kf_setting SETTINGS[] = {
    {NAMED(method), KF_CHOICES("quick", "paper"), .standard = "quick",
     .help = "Paper is the algorithm of Bullinaria 2009. Quick also puts rates on a log scale, "
             "remembers earlier trials and stops hopeless ones."},
    {NAMED(fitness), KF_CHOICES("error", "log_loss"), .standard = "error",
     .help = "What a classifier is judged by: the share of wrong classes, or log loss. "
             "A regression is judged by the metric of its loss."},
    {NAMED(population), KF_INTEGER(4, 10000), .standard = "30",
     .help = "Individuals in each generation."},
    {NAMED(mutation), KF_REAL(0, 1), .standard = "0.1",
     .help = "The standard deviation of a mutation, as a share of the gene's starting range."},
    {NAMED(validation_share), KF_REAL(0.01, 0.9), .standard = "0.25",
     .help = "The share of each batch that a generation holds back to judge its individuals."},
    {NAMED(batches), KF_CHOICES("given", "shuffled"), .standard = "given", .since = 2,
     .help = "Shuffled deals the rows to the batches afresh in each generation, as the paper "
             "does. Each batch keeps its size and its classes."},
    {0},
};

const kf_setting_group kf_evolve_group = {"evolve", SETTINGS, NULL};
