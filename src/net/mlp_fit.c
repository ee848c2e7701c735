/* Learning with dual weights (Hinton and Plaut 1987). With g the gradient, each row makes
 *
 *     slow = (1 - decay) slow - rate g,     fast = (1 - fast_decay) fast - fast_scale rate g.
 *
 * Decaying every weight would cost more than the rest of a step. So rows step only the sum of the
 * two, and the decay is applied in one go, before it reaches MOST_DEFERRED. */
#include <math.h>
#include <string.h>

#include "net/mlp.h"

static const double MOST_DEFERRED = 0.05;
enum { LONGEST_PERIOD = 4096, ROWS_BETWEEN_POLLS = 256 };

typedef struct {
    const kf_mlp_training_set *set;
    kf_mlp *net;
    kf_rates rates;
    float *hidden, *errors;
    float *anchors; /* see kf_decay; NULL if nothing decays */
    float slow_share;
    size_t period, rows_owed; /* between two decays, and since the last */
} fitting;

void kf_sample_evenly(const double *chances, size_t count, kf_random *random, uint32_t *sample,
                      size_t size) {
    double total = 0, reached = chances[0];
    for (size_t i = 0; i < count; i++)
        total += chances[i];
    uint32_t row = 0;
    for (size_t i = 0; i < size; i++) {
        double mark = ((double)i + kf_random_uniform(random)) * (total / (double)size);
        while (reached <= mark && row + 1 < count)
            reached += chances[++row];
        sample[i] = row;
    }
}

/* Deferred decay takes a whole period's toll of steps that were made during it. This factor gives
 * back what the average step is overcharged, which makes a period of one row exact. */
static double refund(double decay, size_t period) {
    double exponent = (double)period * log1p(-decay);
    return decay > 0 ? expm1(-exponent) / ((double)period * decay) : 1;
}

static fitting plan(kf_mlp *net, const kf_mlp_training_set *set) {
    const kf_dual_settings *settings = set->settings;
    double fast_decay = settings->fast_scale > 0 ? settings->fast_decay : 0;
    double quickest = fmax(fmax(settings->decay, fast_decay), MOST_DEFERRED / LONGEST_PERIOD);
    size_t period = (size_t)fmax(1, MOST_DEFERRED / quickest);
    double slow_gain = refund(settings->decay, period);
    double gain = slow_gain + settings->fast_scale * refund(fast_decay, period);
    kf_rates rates = {.input = (float)(gain * settings->input.rate),
                      .hidden_bias = (float)(gain * settings->hidden_bias.rate),
                      .output = (float)(gain * settings->output.rate),
                      .output_bias = (float)(gain * settings->output_bias.rate),
                      .prime_offset = (float)settings->prime_offset};
    return (fitting){set, net, rates, .slow_share = (float)(slow_gain / gain), .period = period};
}

static void pay_decay(fitting *fit) {
    const kf_dual_settings *settings = fit->set->settings;
    kf_decay decay = {.slow_share = fit->slow_share,
                      .slow_left = (float)pow(1 - settings->decay, (double)fit->rows_owed),
                      .fast_left = (float)pow(1 - settings->fast_decay, (double)fit->rows_owed)};
    fit->set->kernels->decay(fit->net->layers.input, fit->anchors, kf_mlp_size(fit->net), &decay);
    fit->rows_owed = 0;
}

/* Turns the scores into errors, and says whether any is outside the tolerance. */
static bool find_errors(const fitting *fit, float target) {
    const kf_mlp_training_set *set = fit->set;
    float tolerance = (float)set->settings->output_tolerance;
    if (!set->regression)
        return set->kernels->class_errors(fit->errors, fit->net->layers.outputs, (size_t)target,
                                          tolerance);
    fit->errors[0] -= target;
    return fabsf(fit->errors[0]) > tolerance + KF_NEGLIGIBLE;
}

/* Returns whether the row had anything to teach. */
static bool learn_row(fitting *fit, size_t row) {
    const kf_online_kernels *kernels = fit->set->kernels;
    const kf_mlp_rows *examples = fit->set->examples;
    const kf_signal *x = examples->signals + examples->start[row];
    size_t signals = examples->start[row + 1] - examples->start[row];
    kernels->forward(&fit->net->layers, x, signals, fit->hidden, fit->errors);
    bool wrong = find_errors(fit, examples->target[row]);
    if (wrong)
        kernels->backward(&fit->net->layers, x, signals, fit->hidden, fit->errors, &fit->rates);
    if (fit->anchors && ++fit->rows_owed == fit->period)
        pay_decay(fit);
    return wrong;
}

static kf_status run_epochs(fitting *fit, uint32_t *sample, size_t size, kf_job *job) {
    const kf_dual_settings *settings = fit->set->settings;
    for (int64_t epoch = 0; epoch < settings->epochs; epoch++) {
        kf_shuffle(fit->set->random, sample, size);
        size_t wrong = 0;
        for (size_t i = 0; i < size; i++) {
            if (i % ROWS_BETWEEN_POLLS == 0)
                KF_TRY(kf_progress(job, "learning", (double)epoch / (double)settings->epochs));
            wrong += learn_row(fit, sample[i]);
        }
        if ((double)wrong <= settings->batch_tolerance * (double)size)
            break;
    }
    return KF_OK;
}

static void anchor(fitting *fit, const kf_mlp *slow) {
    for (size_t i = 0, size = kf_mlp_size(slow); i < size; i++)
        fit->anchors[i] = slow->layers.input[i] - fit->slow_share * fit->net->layers.input[i];
}

/* The slow weights are what is left when the fast ones decay to nothing. */
static void separate(fitting *fit, kf_mlp *slow) {
    pay_decay(fit);
    size_t size = kf_mlp_size(slow);
    memcpy(slow->layers.input, fit->net->layers.input, size * sizeof(float));
    fit->set->kernels->decay(slow->layers.input, fit->anchors, size,
                             &(kf_decay){.slow_share = fit->slow_share, .slow_left = 1});
}

static kf_status fit_in(kf_arena *scratch, fitting *fit, kf_mlp *slow, uint32_t *sample,
                        size_t size, kf_job *job) {
    fit->hidden = KF_NEW(scratch, float, fit->net->layers.width);
    fit->errors = KF_NEW(scratch, float, kf_padded(fit->net->layers.outputs));
    fit->anchors = slow ? KF_NEW(scratch, float, kf_mlp_size(slow)) : NULL;
    KF_TRY(kf_arena_check(scratch, job->error));
    if (slow)
        anchor(fit, slow);
    KF_TRY(run_epochs(fit, sample, size, job));
    if (slow)
        separate(fit, slow);
    if (!kf_mlp_is_sound(fit->net) || (slow && !kf_mlp_is_sound(slow)))
        return kf_fail(job->error, KF_DIVERGED,
                       "the weights grew without bound: lower the learning rates");
    return KF_OK;
}

kf_status kf_mlp_fit(kf_mlp *net, kf_mlp *slow, const kf_mlp_training_set *set, uint32_t *sample,
                     size_t size, kf_job *job) {
    kf_arena scratch = {0};
    fitting fit = plan(net, set);
    kf_status status = fit_in(&scratch, &fit, slow, sample, size, job);
    kf_arena_free(&scratch);
    return status;
}
