#include "learners/learnpp/learnpp.h"

#include <string.h>

static const double LARGEST_VOTE = 100;

static kf_status new_state(const kf_shape *shape, size_t committees, kf_arena *arena,
                           kf_error *error, kf_learnpp_state **state) {
    const kf_kernels *kernels;
    KF_TRY(kf_kernels_choose(&kernels, error));
    *state = KF_NEW(arena, kf_learnpp_state, 1);
    kf_committee *committee = KF_NEW(arena, kf_committee, committees);
    KF_TRY(kf_arena_check(arena, error));
    **state = (kf_learnpp_state){.kernels = kernels->online,
                                 .features = shape->features,
                                 .classes = shape->classes,
                                 .committees = committees,
                                 .committee = committee};
    return KF_OK;
}

/* ---- Learning ------------------------------------------------------------------------------- */

static kf_committee copy_committee(const kf_committee *old, kf_arena *arena) {
    kf_committee copy = *old;
    copy.inputs.feature =
        kf_copy(arena, old->inputs.feature, old->inputs.features, sizeof(kf_mlp_feature));
    copy.class_of = kf_copy(arena, old->class_of, old->outputs, sizeof(uint32_t));
    copy.voter = KF_NEW(arena, kf_voter, old->voters);
    for (size_t i = 0; copy.voter && i < old->voters; i++)
        copy.voter[i] = (kf_voter){old->voter[i].vote, kf_mlp_copy(&old->voter[i].net, arena)};
    return copy;
}

/* `opaque` is NULL for the first batch. */
static kf_status update(const void *opaque, const kf_fit_input *input, kf_arena *arena, kf_job *job,
                        const void **result, kf_outcome *outcome) {
    const kf_learnpp_state *old = opaque;
    size_t earlier = old ? old->committees : 0;
    kf_learnpp_state *state;
    KF_TRY(new_state(input->shape, earlier + 1, arena, job->error, &state));
    state->voting = input->settings->learnpp.voting;
    for (size_t i = 0; i < earlier; i++)
        state->committee[i] = copy_committee(&old->committee[i], arena);
    KF_TRY(kf_arena_check(arena, job->error));
    outcome->action = KF_EXTENDED;
    *result = state;
    return kf_committee_train(input, state->kernels, arena, job, &state->committee[earlier]);
}

static kf_status train(const kf_fit_input *input, kf_arena *arena, kf_job *job, const void **state,
                       kf_outcome *outcome) {
    if (input->shape->classes == 0) {
        kf_error_start(job->error, KF_UNSUPPORTED, "learnpp predicts classes, not numbers");
        kf_error_remedy(job->error, "If the target's values are classes", "task", "classification");
        return KF_UNSUPPORTED;
    }
    if (input->valid)
        kf_notice(input->notices,
                  "The learnpp learner stops by its tolerance, not by validation rows.");
    return update(NULL, input, arena, job, state, outcome);
}

/* ---- Voting --------------------------------------------------------------------------------- */

/* Scratch for one row. */
typedef struct {
    double *tallies;    /* committees x classes */
    double *confidence; /* classes */
    kf_signal *x;
    float *network;
} ballot;

static size_t scratch_bytes(const void *opaque) {
    const kf_learnpp_state *state = opaque;
    size_t widest = 0;
    for (size_t i = 0; i < state->committees; i++) {
        size_t width = state->committee[i].voter[0].net.layers.width;
        widest = width > widest ? width : widest;
    }
    return (state->committees + 1) * state->classes * sizeof(double) +
           state->features * sizeof(kf_signal) + (widest + state->classes) * sizeof(float);
}

static ballot ballot_in(void *scratch, const kf_learnpp_state *state) {
    ballot b = {.tallies = scratch};
    b.confidence = b.tallies + state->committees * state->classes;
    b.x = (kf_signal *)(b.confidence + state->classes);
    b.network = (float *)(b.x + state->features);
    return b;
}

static void collect_votes(const kf_learnpp_state *state, const double *cells, const ballot *b) {
    memset(b->tallies, 0, state->committees * state->classes * sizeof(double));
    for (size_t i = 0; i < state->committees; i++) {
        const kf_committee *committee = &state->committee[i];
        size_t signals = kf_mlp_signals(&committee->inputs, cells, b->x);
        for (size_t v = 0; v < committee->voters; v++) {
            const kf_voter *voter = &committee->voter[v];
            size_t choice = kf_voter_choice(voter, state->kernels, b->x, signals, b->network);
            b->tallies[i * state->classes + committee->class_of[choice]] += voter->vote;
        }
    }
}

/* For each class, its share of the votes of the committees that know it. */
static void find_confidence(const kf_learnpp_state *state, const ballot *b, double *cast) {
    memset(b->confidence, 0, state->classes * sizeof(double));
    memset(cast, 0, state->classes * sizeof(double));
    for (size_t i = 0; i < state->committees; i++) {
        const kf_committee *committee = &state->committee[i];
        const double *tally = b->tallies + i * state->classes;
        double total = 0;
        for (size_t k = 0; k < state->classes; k++) {
            b->confidence[k] += tally[k];
            total += tally[k];
        }
        for (size_t k = 0; k < committee->outputs; k++)
            cast[committee->class_of[k]] += total;
    }
    for (size_t k = 0; k < state->classes; k++)
        b->confidence[k] = cast[k] > 0 ? b->confidence[k] / cast[k] : 0;
}

/* Learn++.MT (Muhlbaier et al. 2004): a committee gives way as far as others are confident of a
 * class that it never saw. */
static double standing(const kf_committee *committee, const double *confidence, size_t classes) {
    double product = 1;
    for (size_t k = 0, known = 0; k < classes; k++) {
        if (known < committee->outputs && committee->class_of[known] == k)
            known++;
        else
            product *= 1 - confidence[k];
    }
    return product;
}

static void share_out(const kf_learnpp_state *state, const ballot *b, double *probabilities) {
    bool mt = state->voting == KF_VOTING_MT;
    if (mt)
        find_confidence(state, b, probabilities);
    for (size_t k = 0; k < state->classes; k++)
        probabilities[k] = KF_LEAST_VOTE;
    for (size_t i = 0; i < state->committees; i++) {
        double factor = mt ? standing(&state->committee[i], b->confidence, state->classes) : 1;
        for (size_t k = 0; k < state->classes; k++)
            probabilities[k] += factor * b->tallies[i * state->classes + k];
    }
    double total = 0;
    for (size_t k = 0; k < state->classes; k++)
        total += probabilities[k];
    for (size_t k = 0; k < state->classes; k++)
        probabilities[k] /= total;
}

static void predict(const void *opaque, const double *features, size_t count, void *scratch,
                    double *out) {
    const kf_learnpp_state *state = opaque;
    ballot b = ballot_in(scratch, state);
    for (size_t i = 0; i < count; i++) {
        collect_votes(state, features + i * state->features, &b);
        share_out(state, &b, out + i * state->classes);
    }
}

/* ---- Saving and loading --------------------------------------------------------------------- */

static void save_committee(const kf_committee *committee, kf_writer *out) {
    kf_mlp_inputs_save(&committee->inputs, out);
    kf_write_u32(out, (uint32_t)committee->outputs);
    for (size_t k = 0; k < committee->outputs; k++)
        kf_write_u32(out, committee->class_of[k]);
    kf_write_u32(out, (uint32_t)committee->voter[0].net.units);
    kf_write_u32(out, (uint32_t)committee->voters);
    for (size_t v = 0; v < committee->voters; v++) {
        kf_write_f64(out, committee->voter[v].vote);
        kf_mlp_save(&committee->voter[v].net, out);
    }
}

static void save(const void *opaque, bool slim, kf_writer *out) {
    (void)slim;
    const kf_learnpp_state *state = opaque;
    kf_write_u8(out, (uint8_t)state->voting);
    kf_write_u32(out, (uint32_t)state->committees);
    for (size_t i = 0; i < state->committees; i++)
        save_committee(&state->committee[i], out);
}

static void load_classes(kf_reader *in, size_t classes, kf_arena *arena, kf_committee *committee) {
    committee->outputs = kf_read_count(in, sizeof(uint32_t));
    uint32_t *class_of = kf_read_array(in, arena, committee->outputs, sizeof(uint32_t));
    for (size_t k = 0; class_of && k < committee->outputs; k++)
        kf_expect(in, class_of[k] < classes && (k == 0 || class_of[k] > class_of[k - 1]));
    committee->class_of = class_of;
}

static kf_committee load_committee(kf_reader *in, const kf_shape *shape, kf_arena *arena) {
    kf_committee committee = {.inputs = kf_mlp_inputs_load(in, shape, arena)};
    load_classes(in, shape->classes, arena, &committee);
    size_t units = kf_read_count(in, sizeof(float));
    committee.voters = kf_read_count(in, sizeof(double));
    committee.voter = KF_NEW(arena, kf_voter, committee.voters);
    kf_expect(in, committee.voters > 0);
    for (size_t v = 0; committee.voter && v < committee.voters; v++) {
        kf_voter *voter = &committee.voter[v];
        voter->vote = kf_read_f64(in);
        kf_expect(in, voter->vote > 0 && voter->vote <= LARGEST_VOTE);
        voter->net = kf_mlp_load(in, committee.inputs.units, units, committee.outputs, arena);
    }
    return committee;
}

static kf_status load(kf_reader *in, const kf_shape *shape, kf_arena *arena, kf_error *error,
                      const void **result) {
    int voting = kf_read_u8(in);
    size_t committees = kf_read_count(in, 4 * sizeof(uint32_t));
    kf_expect(in, voting <= KF_VOTING_MT && committees > 0);
    kf_learnpp_state *state;
    KF_TRY(new_state(shape, committees, arena, error, &state));
    state->voting = voting;
    for (size_t i = 0; i < committees && !in->damaged; i++)
        state->committee[i] = load_committee(in, shape, arena);
    *result = state;
    return kf_reader_check(in, arena, "networks", error);
}

static kf_census census(const void *opaque) {
    const kf_learnpp_state *state = opaque;
    kf_census total = {0};
    for (size_t i = 0; i < state->committees; i++)
        total.networks += state->committee[i].voters;
    return total;
}

static kf_status refuse_graph(const void *state, const kf_shape *shape, kf_graph_feature *feature,
                              kf_arena *arena, kf_error *error, kf_graph *graph) {
    (void)state, (void)shape, (void)feature, (void)arena, (void)graph;
    return kf_fail(error, KF_UNSUPPORTED,
                   "a learnpp model can only be exported as slim: its networks vote, so other "
                   "arithmetic than the library's could flip a close vote");
}

const kf_learner kf_learnpp = {.name = "learnpp",
                               .train = train,
                               .update = update,
                               .scratch_bytes = scratch_bytes,
                               .predict = predict,
                               .save = save,
                               .load = load,
                               .census = census,
                               .graph = refuse_graph};
