/* Training one network on top of fixed scores, and stopping it early. */
#ifndef KF_NET_FIT_H
#define KF_NET_FIT_H

#include "net/optimizer.h"

typedef struct {
    const uint32_t *row;
    size_t count;
} kf_row_list;

typedef struct {
    const kf_layout *layout;
    const kf_examples *examples;
    const kf_loss *loss;
    const kf_labels *labels;
    const float *offsets; /* [examples][outputs], added to the network's; NULL: none */
    kf_row_list train, valid;

    kf_descent descent;
    size_t steps, batch;
    size_t replicas;  /* at least 1; each takes all the steps, on a thread and rows of its own */
    double shrinkage; /* the share of the network that the validation loss is measured with */
    double tolerance; /* a loss within this share of the best so far counts as no worse */
    size_t checks;    /* how often the validation loss is measured */
    size_t patience;  /* checks without a lower one before stopping; 0: run to the end */
    uint64_t seed;
} kf_fit;

/* Trains `weights` in place. With patience, it leaves them as they were at their best check.
 * `kept`, unless NULL, gets the share of the steps that came before that. */
kf_status kf_net_fit(const kf_fit *fit, float *weights, kf_job *job, double *kept);

/* Writes gradient[count][outputs]: that of each row's loss at its offsets, which must be given. */
void kf_gradient_at_offsets(const kf_fit *fit, const uint32_t *rows, size_t count, float *gradient);

/* Adds the outputs of `count` networks for every example to `scores`. */
kf_status kf_nets_score(const kf_layout *layout, float *const *networks, size_t count,
                        const kf_examples *examples, kf_job *job, float *scores);

#endif
