/* A network with one sigmoid hidden layer that learns after every row (Bullinaria 2009). */
#ifndef KF_NET_MLP_H
#define KF_NET_MLP_H

#include "base/job.h"
#include "base/random.h"
#include "kernels/kernels.h"
#include "net/mlp_inputs.h"
#include "settings/dual.h"

/* The weights are one block, which starts at `layers.input`. */
typedef struct {
    size_t inputs, units;
    kf_layers layers;
} kf_mlp;

/* The floats in the block. */
size_t kf_mlp_size(const kf_mlp *net);

/* A network without connections. Its `layers.input` is NULL if the arena fails. */
kf_mlp kf_mlp_new(size_t inputs, size_t units, size_t outputs, kf_arena *arena);
kf_mlp kf_mlp_copy(const kf_mlp *net, kf_arena *arena);

/* Chooses which connections exist, and their first weights. */
void kf_mlp_draw(kf_mlp *net, const kf_dual_settings *settings, kf_random *random);

/* Copies the weights of `old` to their places in `net`, which may have more inputs and outputs. */
void kf_mlp_inherit(kf_mlp *net, const kf_mlp_inputs *inputs, const kf_mlp *old,
                    const kf_mlp_inputs *old_inputs);

/* Whether every weight is small enough that no input can make a score overflow. */
bool kf_mlp_is_sound(const kf_mlp *net);

void kf_mlp_save(const kf_mlp *net, kf_writer *out);

/* Check the reader and the arena afterwards. */
kf_mlp kf_mlp_load(kf_reader *in, size_t inputs, size_t units, size_t outputs, kf_arena *arena);

/* ---- Learning, in mlp_fit.c ----------------------------------------------------------------- */

typedef struct {
    const kf_online_kernels *kernels;
    const kf_dual_settings *settings; /* `epochs` is resolved */
    const kf_mlp_rows *examples;
    bool regression; /* one linear output and squared error; else sigmoids and cross-entropy */
    kf_random *random;
} kf_mlp_training_set;

/* Fills `sample` with `size` of the indices below `count`, each about as often as its chance
 * says. Learning from such a sample keeps a heavy row from making one huge step. */
void kf_sample_evenly(const double *chances, size_t count, kf_random *random, uint32_t *sample,
                      size_t size);

/* Learns the examples in `sample`, which it shuffles, until they are within the tolerances or the
 * epochs are spent. `net` holds slow + fast, and `slow` the slow weights alone. With NULL for
 * `slow`, the settings must have neither fast weights nor decay. */
kf_status kf_mlp_fit(kf_mlp *net, kf_mlp *slow, const kf_mlp_training_set *set, uint32_t *sample,
                     size_t size, kf_job *job);

#endif
