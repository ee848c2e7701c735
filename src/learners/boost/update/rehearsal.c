#include "learners/boost/update/rehearsal.h"

#include <math.h>
#include <string.h>

#include "learners/boost/update/pseudo_rows.h"
#include "learners/boost/update/rare_classes.h"
#include "settings/constants.h"

enum { MOST_FEW_CLASSES = 4 };

size_t kf_rehearsal_size(const kf_boost_settings *settings, const kf_memory *memory,
                         size_t classes) {
    /* More than the rows seen, which steadies a small or wide past, up to a bound on the time. */
    double extra = fmin(fmax(60 * (double)memory->features, 1000), 4000);
    double most = kf_constants.most_rehearsed * fmax(1, (double)settings->memory_bytes / 1e6);
    double own = kf_constants.rehearsed_per_row * (double)memory->rows_seen;
    /* Many classes have many borders between them to be learned again. */
    double borders = classes > MOST_FEW_CLASSES ? 2 : 1;
    return (size_t)fmin(borders * own + extra, borders * most);
}

/* The rows that were drawn from one cluster. */
typedef struct {
    size_t first, end;
} span;

static span span_from(const kf_rehearsal *rehearsal, size_t first) {
    size_t end = first;
    while (end < rehearsal->count && rehearsal->group[end] == rehearsal->group[first])
        end++;
    return (span){first, end};
}

static double mean_over(span rows, const double *values, size_t stride) {
    double mean = 0;
    for (size_t i = rows.first; i < rows.end; i++)
        mean += values[i * stride] / (double)(rows.end - rows.first);
    return mean;
}

typedef struct {
    const kf_ensemble *teacher;
    const double *predicted; /* by the teacher */
    const double *drawn_target;
    size_t outputs;
    double residual_share;
    kf_random random;
    kf_rehearsal *rehearsal;
    double own_share; /* of a label that is the drawn target */
} labelling;

/* The more rows a cluster has, the more it blurs where its class lies. */
static double trust_in(const kf_cluster *head) {
    return kf_constants.class_trust * KF_FEWEST_IN_A_CLUSTER /
           fmax(head->rows, KF_FEWEST_IN_A_CLUSTER);
}

/* Each label moves from the teacher's towards the class, by a share of what would make the drawn
 * rows pull on the networks as hard as the real ones would. `head` is NULL for a real row. */
static void label_classes(labelling *work, span rows, const kf_cluster *head) {
    kf_rehearsal *rehearsal = work->rehearsal;
    size_t known = work->teacher->layout.outputs;
    size_t class = (size_t)work->drawn_target[rows.first];
    for (size_t i = rows.first; i < rows.end; i++)
        rehearsal->taught[i] = class < known ? work->predicted[i * known + class] : 0;
    double drawn_residual = fmax(1 - mean_over(rows, rehearsal->taught, 1), 1e-9);
    double needed =
        head ? work->residual_share * trust_in(head) * fmin(head->residual / drawn_residual, 1) : 1;
    double own = needed + (1 - needed) * work->own_share;
    for (size_t i = rows.first; i < rows.end; i++) {
        for (size_t k = 0; k < known; k++)
            rehearsal->value[i * work->outputs + k] = (1 - own) * work->predicted[i * known + k];
        rehearsal->value[i * work->outputs + class] += own;
    }
}

static void label_values(labelling *work, span rows, const kf_cluster *head) {
    const kf_loss *loss = &work->teacher->loss;
    const double *taught = work->predicted;
    double *value = work->rehearsal->value;
    double mean = mean_over(rows, taught, 1);
    double noise = 0;
    for (size_t i = rows.first; i < rows.end; i++) {
        work->rehearsal->taught[i] = taught[i];
        noise = (i - rows.first) % 2 ? -noise : kf_random_normal(&work->random);
        if (!head || (kf_needs_spread(loss) && head->residual_deviation == KF_NO_RESIDUALS))
            value[i] = work->drawn_target[i];
        else if (kf_needs_spread(loss))
            value[i] = taught[i] + head->residual + head->residual_deviation * noise;
        else if (kf_has_log_link(loss))
            value[i] = mean > 0
                           ? taught[i] * fmax(1 + work->residual_share * head->residual / mean, 0)
                           : 0;
        else
            value[i] = (taught[i] + work->residual_share * head->residual) * (1 - work->own_share) +
                       work->own_share * work->drawn_target[i];
        value[i] = isfinite(value[i]) ? value[i] : taught[i];
    }
}

/* A teacher that has seen few rows for its features and classes knows less than the clusters do.
 * It outgrows a cluster's line of values sooner than its class, which is exact. */
static double own_share(const kf_memory *memory, const kf_loss *loss, size_t outputs) {
    double young_rows = kf_constants.young_rows * (double)memory->features *
                        (kf_classifies(loss) ? (double)outputs : 0.25);
    return 1 / (1 + pow((double)memory->rows_seen / young_rows, 2));
}

static void label(labelling *work, const kf_clusters *clusters, size_t drawn) {
    kf_rehearsal *rehearsal = work->rehearsal;
    for (span rows = span_from(rehearsal, 0); rows.first < drawn;
         rows = span_from(rehearsal, rows.end)) {
        uint32_t origin = rehearsal->group[rows.first];
        const kf_cluster *head = origin < clusters->count ? &clusters->head[origin] : NULL;
        for (size_t i = rows.first; i < rows.end; i++)
            rehearsal->cluster[i] = head ? origin : KF_NO_CLUSTER;
        (kf_classifies(&work->teacher->loss) ? label_classes : label_values)(work, rows, head);
    }
}

static kf_rehearsal with_room(size_t count, size_t features, size_t outputs, kf_arena *arena) {
    return (kf_rehearsal){.cells = kf_alloc(arena, count, features * sizeof(double)),
                          .weight = KF_NEW(arena, double, count),
                          .value = kf_alloc(arena, count, outputs * sizeof(double)),
                          .group = KF_NEW(arena, uint32_t, count),
                          .cluster = KF_NEW(arena, uint32_t, count),
                          .taught = KF_NEW(arena, double, count)};
}

static void take_drawn(const kf_drawn *drawn, size_t features, double weight,
                       kf_rehearsal *rehearsal) {
    rehearsal->count = drawn->count;
    memcpy(rehearsal->cells, drawn->cells, drawn->count * features * sizeof *drawn->cells);
    memcpy(rehearsal->group, drawn->origin, drawn->count * sizeof *drawn->origin);
    for (size_t i = 0; i < drawn->count; i++)
        rehearsal->weight[i] = drawn->weight[i] * weight;
}

/* Returns its cells. */
static double *add_pseudo_row(size_t features, double weight, kf_rehearsal *rehearsal) {
    size_t row = rehearsal->count++;
    rehearsal->weight[row] = weight;
    rehearsal->group[row] = UINT32_MAX - (uint32_t)row;
    rehearsal->cluster[row] = KF_NO_CLUSTER;
    return rehearsal->cells + row * features;
}

static size_t next_with_slot(const kf_axis *axis, size_t category) {
    do
        category = (category + 1) % axis->categories;
    while (!kf_has_slot(axis, category));
    return category;
}

/* Copies of drawn rows, which go through each column's categories with a slot in turn. */
static void add_variants(const kf_grid *grid, size_t features, size_t count, uint32_t *categorical,
                         kf_random *random, kf_rehearsal *rehearsal) {
    size_t drawn = rehearsal->count;
    size_t choices = kf_find_categorical(grid, categorical);
    for (const uint32_t *j = categorical; j < categorical + choices; j++)
        for (size_t i = 0, category = 0; i < count / choices; i++) {
            size_t source = kf_random_below(random, drawn);
            double *cells = add_pseudo_row(features, rehearsal->weight[source], rehearsal);
            memcpy(cells, rehearsal->cells + source * features, features * sizeof *cells);
            category = next_with_slot(&grid->axis[*j], category);
            cells[*j] = (double)category;
        }
}

static void add_rare_rows(const kf_rare_rows *rare, const kf_memory *memory, const kf_grid *grid,
                          kf_random *random, kf_rehearsal *rehearsal) {
    double weight = 0;
    for (size_t i = 0; i < rehearsal->count; i++)
        weight += rehearsal->weight[i] / (double)rehearsal->count;
    kf_draw_rare_rows(rare, memory, grid, random,
                      rehearsal->cells + rehearsal->count * memory->features);
    for (size_t i = 0; i < rare->count; i++)
        add_pseudo_row(memory->features, weight, rehearsal);
}

static void label_pseudo_rows(const labelling *work, size_t first) {
    size_t known = work->teacher->layout.outputs;
    for (size_t i = first; i < work->rehearsal->count; i++)
        memcpy(work->rehearsal->value + i * work->outputs, work->predicted + i * known,
               known * sizeof *work->predicted);
}

kf_status kf_rehearse(const kf_memory *memory, const kf_ensemble *teacher, kf_rehearsal_plan plan,
                      kf_arena *arena, kf_job *job, kf_rehearsal *rehearsal) {
    const kf_grid *grid = &teacher->layout.grid;
    size_t features = memory->features;
    kf_random random = {~plan.seed};
    kf_drawn drawn;
    KF_TRY(kf_memory_draw(memory, grid, plan.count, plan.seed, arena, job->error, &drawn));
    size_t variants = (size_t)(plan.variant_share * (double)drawn.count);
    size_t known = teacher->layout.outputs;
    kf_rare_rows rare = kf_plan_rare_rows(&drawn, kf_classifies(&teacher->loss) ? known : 0, arena);
    size_t room = drawn.count + variants + plan.from_grid + rare.count;
    *rehearsal = with_room(room, features, plan.outputs, arena);
    rehearsal->rows_seen = memory->rows_seen;
    uint32_t *categorical = KF_NEW(arena, uint32_t, features);
    double *predicted = kf_alloc(arena, room, known * sizeof *predicted);
    KF_TRY(kf_arena_check(arena, job->error));
    take_drawn(&drawn, features, plan.weight, rehearsal);
    add_variants(grid, features, variants, categorical, &random, rehearsal);
    for (size_t i = 0; i < plan.from_grid; i++)
        kf_draw_from_grid(
            grid, features, &random,
            add_pseudo_row(features, plan.grid_weight / (double)plan.from_grid, rehearsal));
    size_t first_rare = rehearsal->count;
    add_rare_rows(&rare, memory, grid, &random, rehearsal);

    kf_rows rows = kf_rows_of_matrix(rehearsal->cells, rehearsal->count, features, arena);
    KF_TRY(kf_arena_check(arena, job->error));
    KF_TRY(kf_ensemble_predict_all(teacher, plan.head, &rows, job, predicted));
    labelling work = {teacher,
                      predicted,
                      drawn.target,
                      plan.outputs,
                      plan.residual_share,
                      random,
                      rehearsal,
                      plan.residual_share * own_share(memory, &teacher->loss, plan.outputs)};
    label(&work, &memory->clusters, drawn.count);
    label_pseudo_rows(&work, drawn.count);
    kf_weigh_rare_rows(&rare, predicted + first_rare * known, rehearsal->weight + first_rare);
    if (kf_classifies(&teacher->loss) && known == plan.outputs)
        rehearsal->probabilities = predicted;
    return KF_OK;
}

/* Format 1 has no residuals, so those of the labels stand in. */
static void adopt_residuals(const kf_rehearsal *rehearsal, span rows, kf_cluster *head) {
    head->residual = kf_bounded_residual(mean_over(rows, rehearsal->value, 1) -
                                         mean_over(rows, rehearsal->taught, 1));
    double variance = 0;
    for (size_t i = rows.first; i < rows.end; i++)
        variance +=
            pow(kf_bounded_residual(rehearsal->value[i] - rehearsal->taught[i] - head->residual),
                2) /
            (double)(rows.end - rows.first);
    head->residual_deviation = sqrt(variance);
}

void kf_move_residuals(const kf_rehearsal *rehearsal, const double *predicted, size_t classes,
                       kf_clusters *clusters) {
    for (span rows = span_from(rehearsal, 0); rows.first < rows.end;
         rows = span_from(rehearsal, rows.end)) {
        if (rehearsal->cluster[rows.first] == KF_NO_CLUSTER)
            continue;
        kf_cluster *head = &clusters->head[rehearsal->cluster[rows.first]];
        double before = mean_over(rows, rehearsal->taught, 1);
        if (classes) {
            double now = mean_over(rows, predicted + head->class, classes);
            double moved = now < before ? head->residual + before - now
                                        : head->residual * (1 - now) / fmax(1 - before, 1e-9);
            head->residual = fmax(0, fmin(moved, 1));
            head->residual_deviation = 0;
            continue;
        }
        if (head->residual_deviation == KF_NO_RESIDUALS)
            adopt_residuals(rehearsal, rows, head);
        head->residual =
            kf_bounded_residual(head->residual - (mean_over(rows, predicted, 1) - before));
    }
}
