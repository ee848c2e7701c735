#include "settings/table.h"

#define NAMED(member) .name = #member, .field = KF_FIELD(boost.member)

static const kf_setting SETTINGS[] = {
    {NAMED(effort), KF_CHOICES("fast", "normal", "best"), .standard = "normal",
     .help = "How much time to spend for a lower error."},
    {NAMED(loss), KF_CHOICES("squared", "poisson", "tweedie", "huber", "quantile"),
     .standard = "squared", .fixed = true,
     .help = "What a regression minimises. Classification always minimises log loss."},
    {NAMED(link), KF_CHOICES("auto", "identity"), .standard = "auto", .fixed = true, .since = 3,
     .help = "With loss=squared and a memory, auto lets rows that are held back choose a log link "
             "for a target that is never negative. Either link predicts the mean."},
    {NAMED(quantile), KF_REAL(0.001, 0.999), .standard = "0.5", .fixed = true,
     .help = "The quantile that loss=quantile predicts."},
    {NAMED(tweedie_power), KF_REAL(1.01, 1.99), .standard = "1.5", .fixed = true,
     .help = "The variance power of loss=tweedie: near 1 is like Poisson, near 2 like gamma."},
    {NAMED(huber_delta), KF_REAL(1e-300, 1e300), .standard = "auto", .fixed = true,
     .help = "The error, in the target's units, past which loss=huber grows linearly. "
             "Auto takes it from the spread of the target."},
    {NAMED(depth), KF_INTEGER(1, 3), .standard = "auto", .fixed = true,
     .help = "Hidden layers in each network."},
    {NAMED(width), KF_INTEGER(1, 512), .standard = "auto", .fixed = true,
     .help = "Units in each hidden layer."},
    {NAMED(first_layer), KF_CHOICES("table", "dense"), .standard = "table", .fixed = true,
     .help = "How a number enters a network: through a learned piecewise-linear curve, or "
             "standardised and multiplied by one weight."},
    {NAMED(categories), KF_CHOICES("one_hot", "label"), .standard = "one_hot", .fixed = true,
     .help = "How a category enters a network: with weights of its own, or as its index."},
    {NAMED(optimizer), KF_CHOICES("adam", "sgd"), .standard = "adam",
     .help = "AdamW with a rate that rises and then falls to 0, or descent at a constant rate."},
    {NAMED(fit_to), KF_CHOICES("loss", "residuals"), .standard = "loss",
     .help = "What a new network learns: the loss itself on top of the networks before it, or "
             "their residuals, followed by a Newton step."},
    {NAMED(learning_rate), KF_REAL(1e-6, 1e6), .standard = "auto",
     .gene = {KF_LOG_GENE, 0.003, 0.1}, .help = "The optimizer's step size."},
    {NAMED(shrinkage), KF_REAL(0.001, 1), .standard = "auto", .gene = {KF_LINEAR_GENE, 0.2, 1},
     .help = "The share of each new network that is added to its chain."},
    {NAMED(epochs), KF_INTEGER(1, 100000), .standard = "auto",
     .help = "The most passes over the rows for one network."},
    {NAMED(epoch_patience), KF_INTEGER(0, 100000), .standard = "auto",
     .help = "A network stops after this many epochs without a lower validation loss. "
             "0 never stops it early."},
    {NAMED(chains), KF_INTEGER(1, KF_MOST_CHAINS), .standard = "auto", .fixed = true,
     .help = "How many sequences of boosted networks are averaged. Each holds back different rows, "
             "and they train side by side."},
    {NAMED(max_networks), KF_INTEGER(1, 4096), .standard = "auto",
     .help = "The most networks in the model. An update that needs more rebuilds them all."},
    {NAMED(patience), KF_INTEGER(0, 4096), .standard = "auto",
     .help = "Boosting stops after this many rounds without a lower validation loss. "
             "0 never stops it early."},
    {NAMED(validation_share), KF_REAL(0, 0.5), .standard = "auto",
     .help = "The share of rows that each chain holds back, unless validation rows are given."},
    {NAMED(stop_error), KF_REAL(0, 1e300), .standard = "0",
     .help = "Boosting stops once the validation error is under this: the mean absolute error, "
             "or the share of wrong classes."},
    {NAMED(keep), KF_SWITCH, .standard = "false",
     .help = "Whether an update leaves the networks alone if they already fit the batch."},
    {NAMED(retrain), KF_SWITCH, .standard = "true",
     .help = "Whether an update may train the networks further."},
    {NAMED(extend), KF_SWITCH, .standard = "true",
     .help = "Whether an update may add networks. With retrain and a memory, it may then rebuild "
             "them all. Otherwise it adds some if the model still does not fit the batch."},
    {NAMED(keep_tolerance), KF_REAL(0, 1e6), .standard = "0.1", .gene = {KF_LINEAR_GENE, 0, 0.5},
     .help = "A model fits a batch if its error there exceeds its recorded error by no more than "
             "this share."},
    {NAMED(fast_scale), KF_REAL(0, 100), .standard = "0", .gene = {KF_LINEAR_GENE, 0, 4},
     .help = "While retraining, each weight gets a fast twin that learns this many times as fast. "
             "0 turns fast weights off."},
    {NAMED(fast_decay), KF_REAL(0, 1), .standard = "0.05", .gene = {KF_LOG_GENE, 0.005, 0.5},
     .help = "The share of each fast weight that is lost at every step."},
    {NAMED(memory_bytes), KF_INTEGER(0, 1073741824), .standard = "1000000",
     .help = "The most bytes for the summary of past rows. 0 keeps none."},
    {NAMED(keep_rows), KF_INTEGER(0, 10000000), .standard = "0",
     .help = "Real past rows to keep as well, drawn evenly from all that were seen."},
    {NAMED(past), KF_CHOICES("auto", "keep", "forget"), .standard = "auto",
     .help = "What an update forgets. With auto it is whatever new rows contradict, with keep "
             "nothing, and with forget everything."},
    {NAMED(pending_rows), KF_INTEGER(0, 10000000), .standard = "1000", .since = 2,
     .help = "The most real rows that wait in the model until there are enough to retrain on. "
             "0 keeps none, and is the default with memory_bytes=0."},
    {NAMED(fast_layer), KF_CHOICES("auto", "on", "off"), .standard = "auto", .since = 2,
     .help =
         "Whether the head, a linear model on top of the networks, learns each batch at once. "
         "With auto it does, unless keep is on, past is keep, or retrain and extend are both off."},
    {0},
};

static const kf_preset PRESETS[] = {
    {"mann", "The recipe of Mohr et al. 2023, with its three update steps and no memory.",
     "learner=boost\nchains=1\ndepth=3\nwidth=8\nfirst_layer=dense\noptimizer=sgd\n"
     "fit_to=residuals\nlearning_rate=0.1\nshrinkage=0.3\nepochs=500\nepoch_patience=20\n"
     "max_networks=100\npatience=3\nvalidation_share=0.05\nkeep=true\nmemory_bytes=0\n"},
    {0},
};

const kf_setting_group kf_boost_group = {"boost", SETTINGS, PRESETS};

kf_objective kf_objective_of(const kf_settings *settings) {
    const kf_boost_settings *boost = &settings->boost;
    const double parameters[] = {[KF_LOSS_TWEEDIE] = boost->tweedie_power,
                                 [KF_LOSS_HUBER] = boost->huber_delta,
                                 [KF_LOSS_QUANTILE] = boost->quantile};
    return (kf_objective){boost->loss, parameters[boost->loss]};
}

void kf_resolve_objective(kf_settings *settings, double parameter) {
    if (kf_objective_of(settings).parameter == KF_AUTO)
        settings->boost.huber_delta = parameter;
}

/* Who keeps no summary of rows will not expect the rows themselves to be kept. */
void kf_resolve_pending_rows(kf_settings *settings, const kf_settings *given) {
    bool drops_memory = given && given->source[KF_FIELD(boost.memory_bytes)] != KF_BY_DEFAULT &&
                        given->boost.memory_bytes == 0;
    if (drops_memory && given->source[KF_FIELD(boost.pending_rows)] == KF_BY_DEFAULT)
        settings->boost.pending_rows = 0;
}

void kf_settings_migrate(kf_settings *settings, uint32_t format_version) {
    if (format_version == 1)
        settings->boost.pending_rows = 0;
}
