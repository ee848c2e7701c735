#include "settings/table.h"

#define NAMED(member) .name = "learnpp_" #member, .field = KF_FIELD(learnpp.member)

static const kf_setting SETTINGS[] = {
    {NAMED(voting), KF_CHOICES("plain", "mt"), .standard = "plain",
     .help = "Learn++, or Learn++.MT, in which networks give way on a class that they never saw."},
    {NAMED(networks), KF_INTEGER(1, 1000), .standard = "30",
     .help = "The most networks that each batch adds."},
    {NAMED(units), KF_INTEGER(1, 4096), .standard = "30", .gene = {KF_LINEAR_GENE, 1, 100},
     .help = "Hidden units in each network."},
    {NAMED(epochs), KF_INTEGER(1, 1000000), .standard = "30",
     .help = "The most passes of one network over its sample."},
    {NAMED(rate), KF_REAL(1e-9, 100), .standard = "0.2", .gene = {KF_LOG_GENE, 0.003, 1},
     .help = "The learning rate."},
    {NAMED(sample_share), KF_REAL(0.01, 1), .standard = "0.5", .gene = {KF_LINEAR_GENE, 0.1, 1},
     .help = "The size of each network's sample, as a share of the batch."},
    {NAMED(tolerance), KF_REAL(0, 1), .standard = "0.5", .gene = {KF_LINEAR_GENE, 0, 0.9},
     .help = "Keeps networks weak: each stops once no more than this share of its sample has an "
             "output more than 0.1 from its target."},
    {0},
};

const kf_setting_group kf_learnpp_group = {"learnpp", SETTINGS, NULL};
