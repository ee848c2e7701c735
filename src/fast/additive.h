/* An additive model of the target, which learns every real row once:
 *
 *     score = a constant + a curve for each number + an effect for each category
 *
 * Where rows are few or noisy it beats the networks, and unlike them it needs no rehearsal. Each
 * parameter has a Gaussian posterior of its own (assumed-density filtering). The prior variance of
 * each column is estimated from its posteriors (MacKay's evidence update), so a column of noise
 * shrinks to nothing. Variances are in units of the noise. */
#ifndef KF_FAST_ADDITIVE_H
#define KF_FAST_ADDITIVE_H

#include "fast/curves.h"
#include "fast/offsets.h"
#include "metrics/loss.h"

/* The slots are the constant, a slope for each feature, their curves, and then the offsets. */
typedef struct {
    kf_offset_index index;
    size_t outputs;
    float *effect;   /* [slots][outputs] */
    float *variance; /* [slots] */
    float *prior;    /* of each feature, and then of the slopes */
    float noise;
    uint32_t recent_rows; /* learned since the priors were estimated */
} kf_additive;

/* The slots that one row reads, and its input to each. */
typedef struct {
    size_t count;
    uint32_t *slot;
    float *input;
} kf_additive_row;

/* A model that predicts `base`. Check the arena after these three. */
kf_additive kf_additive_new(kf_offset_index index, size_t outputs, const float *base,
                            kf_arena *arena);
kf_additive kf_additive_copy(const kf_additive *old, kf_offset_index index, kf_arena *arena);
kf_additive_row kf_additive_row_new(size_t features, kf_arena *arena);

/* `positions` are those of `cells` on the grid. */
void kf_additive_read(const kf_additive *model, const kf_grid *grid, const double *cells,
                      const float *positions, kf_additive_row *row);

void kf_additive_predict(const kf_additive *model, const kf_additive_row *row, float *scores);

/* What to take off a regression's scores. Every column can carry the level, so it follows the
 * latest rows as many times too fast. Under drift that helps, and on a steady source it is noise.
 * So its gap to `base` is shrunk, to 0 if chance explains it (a non-negative garrote). */
float kf_additive_level_noise(const kf_additive *model, const kf_loss *loss, const float *base);

/* `scratch` has room for twice the outputs. */
void kf_additive_learn(kf_additive *model, const kf_loss *loss, const kf_additive_row *row,
                       double target, float weight, float *scratch);

/* Carries the curves from one grid to another. Check the scratch afterwards. */
void kf_additive_regrid(kf_additive *model, const kf_grid *from, const kf_grid *to,
                        kf_arena *scratch);

/* For scores that are now `factor` times as large, plus `shift`. */
void kf_additive_rescale(kf_additive *model, float factor, float shift);

/* Adds `share` of the curves, slopes included, and of the offsets to tables laid out as those. */
void kf_additive_add_to(const kf_additive *model, const kf_grid *grid, float share, float *curves,
                        float *offsets);

void kf_additive_save(const kf_additive *model, kf_writer *out);

/* Check the reader and the arena afterwards. */
kf_additive kf_additive_load(kf_reader *in, kf_offset_index index, size_t outputs, kf_arena *arena);

#endif
