/* One batch of Learn++ (Polikar et al. 2001). Each network learns a sample drawn by the rows'
 * chances, which then shift towards the rows that the committee's joint vote still gets wrong. */
#include <math.h>

#include "learners/learnpp/learnpp.h"

enum { MOST_DRAWS = 5 }; /* for one network */

typedef struct {
    const kf_learnpp_settings *settings;
    kf_committee *committee;
    kf_random random;
    kf_dual_settings params;
    kf_mlp_rows examples; /* their targets are outputs of the committee */
    kf_mlp_training_set set;
    double *chances; /* of each row; they sum to 1 */
    double *tallies; /* rows x outputs: the votes so far */
    uint32_t *sample, *choices;
    float *scratch;
} training;

size_t kf_voter_choice(const kf_voter *voter, const kf_online_kernels *kernels, const kf_signal *x,
                       size_t signals, float *scratch) {
    float *scores = scratch + voter->net.layers.width;
    kernels->forward(&voter->net.layers, x, signals, scratch, scores);
    size_t best = 0;
    for (size_t k = 1; k < voter->net.layers.outputs; k++)
        best = scores[k] > scores[best] ? k : best;
    return best;
}

static kf_dual_settings weak_params(const kf_learnpp_settings *settings) {
    kf_component_settings part = {.rate = settings->rate, .below = 0.5, .above = 0.5};
    return (kf_dual_settings){.epochs = settings->epochs,
                              .input_connectivity = 1,
                              .output_connectivity = 1,
                              .input = part,
                              .hidden_bias = part,
                              .output = part,
                              .output_bias = part,
                              .output_tolerance = 0.1,
                              .batch_tolerance = settings->tolerance};
}

/* Gives an output to each class of the batch, and restates the targets as outputs. */
static kf_status assign_outputs(training *t, size_t classes, kf_arena *arena, kf_arena *scratch,
                                kf_error *error) {
    kf_committee *committee = t->committee;
    committee->class_of = KF_NEW(arena, uint32_t, classes);
    bool *present = KF_NEW(scratch, bool, classes);
    float *output_of = KF_NEW(scratch, float, classes);
    float *targets = KF_NEW(scratch, float, t->examples.count);
    KF_TRY(kf_arena_check(arena, error));
    KF_TRY(kf_arena_check(scratch, error));
    for (size_t i = 0; i < t->examples.count; i++)
        present[(size_t)t->examples.target[i]] = true;
    for (uint32_t k = 0; k < classes; k++) {
        output_of[k] = (float)committee->outputs;
        if (present[k])
            committee->class_of[committee->outputs++] = k;
    }
    for (size_t i = 0; i < t->examples.count; i++)
        targets[i] = output_of[(size_t)t->examples.target[i]];
    t->examples.target = targets;
    return KF_OK;
}

static void normalise(double *chances, size_t count) {
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total += chances[i];
    for (size_t i = 0; i < count; i++)
        chances[i] /= total;
}

static kf_status prepare(training *t, const kf_fit_input *input, kf_arena *arena, kf_arena *scratch,
                         kf_error *error) {
    const kf_rows *rows = input->rows;
    kf_committee *committee = t->committee;
    KF_TRY(kf_mlp_inputs_grow(NULL, input->shape, rows, false, arena, error, &committee->inputs));
    KF_TRY(kf_mlp_rows_make(&committee->inputs, NULL, rows, scratch, error, &t->examples));
    committee->voter = KF_NEW(arena, kf_voter, (size_t)t->settings->networks);
    KF_TRY(assign_outputs(t, input->shape->classes, arena, scratch, error));
    t->chances = KF_NEW(scratch, double, rows->count);
    t->tallies = KF_NEW(scratch, double, rows->count * committee->outputs);
    t->sample = KF_NEW(scratch, uint32_t, rows->count);
    t->choices = KF_NEW(scratch, uint32_t, rows->count);
    t->scratch = KF_NEW(scratch, float, kf_padded((size_t)t->settings->units) + committee->outputs);
    KF_TRY(kf_arena_check(scratch, error));
    for (size_t i = 0; i < rows->count; i++)
        t->chances[i] = kf_weight(rows, i);
    normalise(t->chances, rows->count);
    return KF_OK;
}

static bool is_right(const training *t, size_t row) {
    return (float)t->choices[row] == t->examples.target[row];
}

/* The chance of the rows whose choice is wrong, kept above 0 so that its odds have a logarithm. */
static double error_of_choices(const training *t) {
    double error = 0;
    for (size_t i = 0; i < t->examples.count; i++)
        error += is_right(t, i) ? 0 : t->chances[i];
    return fmax(error, 0.25 / (double)t->examples.count);
}

/* Leaves the network's choices in `t`. */
static kf_status draw_voter(training *t, kf_voter *voter, kf_job *job) {
    const kf_mlp_rows *examples = &t->examples;
    size_t size = (size_t)ceil(t->settings->sample_share * (double)examples->count);
    kf_sample_evenly(t->chances, examples->count, &t->random, t->sample, size);
    kf_mlp_draw(&voter->net, &t->params, &t->random);
    KF_TRY(kf_mlp_fit(&voter->net, NULL, &t->set, t->sample, size, job));
    for (size_t i = 0; i < examples->count; i++)
        t->choices[i] =
            (uint32_t)kf_voter_choice(voter, t->set.kernels, examples->signals + examples->start[i],
                                      examples->start[i + 1] - examples->start[i], t->scratch);
    double error = error_of_choices(t);
    voter->vote = error < 0.5 ? log((1 - error) / error) : 0;
    return KF_OK;
}

/* Adds a vote for each choice, and replaces the choices by the committee's. */
static void count_votes(training *t, double vote) {
    size_t outputs = t->committee->outputs;
    for (size_t i = 0; i < t->examples.count; i++) {
        double *tally = t->tallies + i * outputs;
        tally[t->choices[i]] += vote;
        for (uint32_t k = 0; k < outputs; k++)
            t->choices[i] = tally[k] > tally[t->choices[i]] ? k : t->choices[i];
    }
}

static void shift_chances(training *t) {
    double error = fmin(error_of_choices(t), 0.5);
    for (size_t i = 0; i < t->examples.count; i++)
        t->chances[i] *= is_right(t, i) ? error / (1 - error) : 1;
    normalise(t->chances, t->examples.count);
}

/* Stops early when no draw gives a network that is right on half of the chances. */
static kf_status recruit(training *t, kf_arena *arena, kf_job *job) {
    kf_committee *committee = t->committee;
    double seats = (double)t->settings->networks;
    for (; committee->voters < (size_t)t->settings->networks; committee->voters++) {
        double seat = (double)committee->voters;
        kf_job part = kf_job_part(job, seat / seats, (seat + 1) / seats);
        kf_voter *voter = &committee->voter[committee->voters];
        voter->net = kf_mlp_new(committee->inputs.units, (size_t)t->settings->units,
                                committee->outputs, arena);
        KF_TRY(kf_arena_check(arena, job->error));
        for (int draws = 0; draws < MOST_DRAWS && voter->vote == 0; draws++)
            KF_TRY(draw_voter(t, voter, &part));
        if (voter->vote == 0)
            break;
        count_votes(t, voter->vote);
        shift_chances(t);
    }
    return KF_OK;
}

kf_status kf_committee_train(const kf_fit_input *input, const kf_online_kernels *kernels,
                             kf_arena *arena, kf_job *job, kf_committee *committee) {
    const kf_learnpp_settings *settings = &input->settings->learnpp;
    training t = {settings, committee, {input->seed}, weak_params(settings)};
    t.set = (kf_mlp_training_set){kernels, &t.params, &t.examples, .random = &t.random};
    kf_arena scratch = {0};
    kf_status status = prepare(&t, input, arena, &scratch, job->error);
    if (status == KF_OK)
        status = recruit(&t, arena, job);
    kf_arena_free(&scratch);
    if (status == KF_OK && committee->voters == 0) {
        committee->voter[committee->voters++].vote = KF_LEAST_VOTE;
        kf_notice(input->notices, "No network was right on half of the batch, so one was kept "
                                  "with a token vote.");
    }
    return status;
}
