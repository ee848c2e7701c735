#include "settings/table.h"

#define NAMED(member) .name = "dual_" #member, .field = KF_FIELD(dual.member)
#define PART(component, member) \
    .name = "dual_" #component "_" #member, .field = KF_FIELD(dual.component.member)

/* Genes start in the paper's ranges. Where one of those begins at 0, a log scale begins just above.
 */
#define RATE KF_REAL(0, 100), .gene = {KF_LOG_GENE, 1e-5, 1}
#define LIMIT KF_REAL(0, 100), .gene = {KF_LOG_GENE, 0.01, 1}
#define SHARE KF_REAL(0, 1), .gene = {KF_LINEAR_GENE, 0, 1}

static const kf_setting SETTINGS[] = {
    {NAMED(inputs), KF_CHOICES("standardised", "raw"), .standard = "standardised", .fixed = true,
     .help = "Whether numbers enter the network centred and scaled, or as they are."},
    {NAMED(units), KF_INTEGER(1, 4096), .standard = "64", .fixed = true,
     .gene = {KF_LINEAR_GENE, 1, 100}, .help = "Hidden units."},
    {NAMED(epochs), KF_INTEGER(1, 1000000), .standard = "auto",
     .help = "The most passes over one batch. Auto makes 5 to 100, fewer for more rows, and "
             "more for a small first batch."},
    {NAMED(input_connectivity), SHARE, .standard = "1",
     .help = "The share of the connections from inputs to hidden units that exist."},
    {NAMED(output_connectivity), SHARE, .standard = "1",
     .help = "The share of the connections from hidden units to outputs that exist."},
    {PART(input, rate), RATE, .standard = "0.03",
     .help = "The learning rate of the weights from inputs to hidden units."},
    {PART(hidden_bias, rate), RATE, .standard = "0.03",
     .help = "The learning rate of the hidden units' biases."},
    {PART(output, rate), RATE, .standard = "0.003",
     .help = "The learning rate of the weights from hidden units to outputs."},
    {PART(output_bias, rate), RATE, .standard = "0.003",
     .help = "The learning rate of the outputs' biases."},
    {PART(input, below), LIMIT, .standard = "0.5",
     .help = "How far below 0 a weight from an input may start."},
    {PART(input, above), LIMIT, .standard = "0.5",
     .help = "How far above 0 a weight from an input may start."},
    {PART(hidden_bias, below), LIMIT, .standard = "1",
     .help = "How far below 0 a hidden unit's bias may start."},
    {PART(hidden_bias, above), LIMIT, .standard = "1",
     .help = "How far above 0 a hidden unit's bias may start."},
    {PART(output, below), LIMIT, .standard = "0.3",
     .help = "How far below 0 a weight to an output may start."},
    {PART(output, above), LIMIT, .standard = "0.3",
     .help = "How far above 0 a weight to an output may start."},
    {PART(output_bias, below), LIMIT, .standard = "0",
     .help = "How far below 0 an output's bias may start."},
    {PART(output_bias, above), LIMIT, .standard = "0",
     .help = "How far above 0 an output's bias may start."},
    {NAMED(prime_offset), KF_REAL(0, 1), .standard = "0", .gene = {KF_LOG_GENE, 1e-5, 0.2},
     .help = "Added to the slope of each hidden unit, so that a saturated one still learns."},
    {NAMED(decay), KF_REAL(0, 0.5), .standard = "0", .gene = {KF_LOG_GENE, 1e-9, 0.001},
     .help = "The share of each slow weight that is lost at every row."},
    {NAMED(output_tolerance), KF_REAL(0, 0.5), .standard = "0.02", .gene = {KF_LOG_GENE, 0.01, 0.5},
     .help = "An output this near its target is right, and teaches nothing. In regression it "
             "counts standard deviations of the target."},
    {NAMED(batch_tolerance), KF_REAL(0, 1), .standard = "0", .gene = {KF_LOG_GENE, 0.001, 1},
     .help = "A batch is learned once no more than this share of its rows has a wrong output."},
    {NAMED(fast_scale), KF_REAL(0, 1000), .standard = "10", .gene = {KF_LOG_GENE, 2, 20},
     .help = "Each weight has a fast twin that learns this many times as fast. "
             "0 turns fast weights off."},
    {NAMED(fast_decay), KF_REAL(0, 0.5), .standard = "0.001", .gene = {KF_LOG_GENE, 1e-4, 0.2},
     .help = "The share of each fast weight that is lost at every row."},
    {NAMED(fast_weights), KF_CHOICES("drop", "keep"), .standard = "drop",
     .help = "Whether the fast weights vanish when a batch ends, or stay and predict too."},
    {0},
};

static const kf_preset PRESETS[] = {
    {"backprop", "The traditional network of Bullinaria 2009, Table 1.",
     "learner=dual\ndual_inputs=raw\ndual_units=100\ndual_epochs=5000\n"
     "dual_input_rate=0.02\ndual_hidden_bias_rate=0.02\n"
     "dual_output_rate=0.02\ndual_output_bias_rate=0.02\n"
     "dual_input_below=1\ndual_input_above=1\ndual_hidden_bias_below=1\ndual_hidden_bias_above=1\n"
     "dual_output_below=1\ndual_output_above=1\n"
     "dual_output_bias_below=1\ndual_output_bias_above=1\n"
     "dual_output_tolerance=0\ndual_fast_scale=0\n"},
    /* Each is the fittest of `python -m bench.papers --evolve evolve/NAME`, whose seed is 1. */
    {"evolved", "Evolved for batches of digits with pixels from 0 to 16, without fast weights.",
     "learner=dual\ndual_inputs=raw\ndual_units=99\ndual_epochs=400\n"
     "dual_input_connectivity=0.728\ndual_output_connectivity=0.766\ndual_input_rate=0.00162\n"
     "dual_hidden_bias_rate=0.000884\ndual_output_rate=0.00142\ndual_output_bias_rate=0.154\n"
     "dual_input_below=0.0177\ndual_input_above=0.0261\ndual_hidden_bias_below=0.141\n"
     "dual_hidden_bias_above=0.164\ndual_output_below=0.0846\ndual_output_above=0.00677\n"
     "dual_output_bias_below=1.07\ndual_output_bias_above=0.115\ndual_prime_offset=0.000393\n"
     "dual_decay=2.68e-08\ndual_output_tolerance=0.0349\ndual_batch_tolerance=0.292\n"
     "dual_fast_scale=0\ndual_fast_decay=0\n"},
    {"evolved-dual", "Evolved for batches of digits with pixels from 0 to 16, with fast weights.",
     "learner=dual\ndual_inputs=raw\ndual_units=97\ndual_epochs=400\n"
     "dual_input_connectivity=0.919\ndual_output_connectivity=0.815\ndual_input_rate=9.18e-05\n"
     "dual_hidden_bias_rate=0.0371\ndual_output_rate=0.0428\ndual_output_bias_rate=0.000111\n"
     "dual_input_below=0.0513\ndual_input_above=0.0501\ndual_hidden_bias_below=0.0178\n"
     "dual_hidden_bias_above=0.0169\ndual_output_below=0.078\ndual_output_above=0.0313\n"
     "dual_output_bias_below=0.107\ndual_output_bias_above=0.788\ndual_prime_offset=0.000812\n"
     "dual_decay=2.04e-08\ndual_output_tolerance=0.275\ndual_batch_tolerance=0.00528\n"
     "dual_fast_scale=25.2\ndual_fast_decay=0.000952\n"},
    {0},
};

const kf_setting_group kf_dual_group = {"dual", SETTINGS, PRESETS};
