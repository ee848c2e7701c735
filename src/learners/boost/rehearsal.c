#include "learners/boost/rehearsal.h"

#include <math.h>

#include "settings/constants.h"

/* How much of a label is a cluster's own: so much at five rows, falling with this power of its
 * rows.
 */
typedef struct {
    double at_five, power;
} label_share;

static const label_share IN_CLASS = {0.35, 0.3}, IN_MEAN = {0.4, 0.3}, IN_SCATTER = {0.2, 1};

size_t kf_rehearsal_size(const kf_boost_settings *settings, const kf_memory *memory) {
    /* More than the rows seen, which steadies a small or wide past, up to a bound on the time. */
    double extra = fmin(fmax(60 * (double)memory->features, 1000), 4000);
    double most = kf_constants.most_rehearsed * fmax(1, (double)settings->memory_bytes / 1e6);
    return (size_t)fmin(kf_constants.rehearsed_per_row * (double)memory->rows_seen + extra, most);
}

/* A teacher's labels carry only what it has learned already, while a cluster's own carry what the
 * rows said. But the larger a cluster is, the more it blurs them. This is the share of its own. */
static double own_share(const kf_memory *memory, size_t origin, label_share own) {
    if (origin >= memory->clusters.count)
        return 1;
    double size = (double)memory->clusters.head[origin].rows / KF_FEWEST_IN_A_CLUSTER;
    return fmin(1, own.at_five * pow(1 / size, own.power));
}

static void label_classes(const kf_memory *memory, const kf_drawn *drawn, const double *taught,
                          size_t known, size_t classes, double *value) {
    for (size_t i = 0; i < drawn->count; i++) {
        double own = own_share(memory, drawn->origin[i], IN_CLASS);
        for (size_t k = 0; k < known; k++)
            value[i * classes + k] = (1 - own) * taught[i * known + k];
        value[i * classes + (size_t)drawn->target[i]] += own;
    }
}

/* A quantile or a robust mean needs the targets' spread, which a teacher's labels lack. */
static void label_values(const kf_memory *memory, const kf_drawn *drawn, const double *taught,
                         kf_loss_kind loss, double *value) {
    bool needs_spread = loss == KF_PINBALL || loss == KF_HUBER;
    for (size_t first = 0, end = 0; first < drawn->count; first = end) {
        double gap = 0;
        for (; end < drawn->count && drawn->origin[end] == drawn->origin[first]; end++)
            gap += drawn->target[end] - taught[end];
        gap /= (double)(end - first);
        double of_mean = own_share(memory, drawn->origin[first], IN_MEAN);
        double of_rest = own_share(memory, drawn->origin[first], IN_SCATTER);
        for (size_t i = first; i < end; i++) {
            double label =
                taught[i] + of_mean * gap + of_rest * (drawn->target[i] - taught[i] - gap);
            label = needs_spread || !isfinite(label) ? drawn->target[i] : label;
            value[i] = loss == KF_TWEEDIE ? fmax(label, 0) : label;
        }
    }
}

kf_status kf_rehearse(const kf_memory *memory, const kf_ensemble *teacher, size_t count,
                      size_t outputs, uint64_t seed, kf_arena *arena, kf_job *job,
                      kf_rehearsal *rehearsal) {
    kf_drawn drawn;
    KF_TRY(kf_memory_draw(memory, &teacher->layout.grid, count, seed, arena, job->error, &drawn));
    size_t known = teacher->layout.outputs;
    double *taught = kf_alloc(arena, drawn.count, known * sizeof *taught);
    double *value = kf_alloc(arena, drawn.count, outputs * sizeof *value);
    KF_TRY(kf_arena_check(arena, job->error));
    KF_TRY(
        kf_ensemble_predict_all(teacher, drawn.cells, drawn.count, memory->features, job, taught));
    if (teacher->loss.kind == KF_SOFTMAX)
        label_classes(memory, &drawn, taught, known, outputs, value);
    else
        label_values(memory, &drawn, taught, teacher->loss.kind, value);
    *rehearsal = (kf_rehearsal){drawn.count, drawn.cells,  drawn.weight,
                                value,       drawn.origin, memory->rows_seen};
    return KF_OK;
}
