#include "head/shifts.h"

#include <string.h>

#include "head/curves.h"
#include "settings/constants.h"

/* Sums over the rows of one slot. A descent for each output comes last. */
enum { ROWS, RECENT_ROWS, CURVATURE, CHANCE, SQUARES, DESCENT };

enum { MOST_SHIFTS = 4 };

/* No row counts as more than so many deviations, so a shift takes several rows. */
static const double WIDEST_ROW = 3;

/* A narrower group is preferred if it explains this share of what the best does. */
static const double NEARLY = 0.8, LATE_START = 0.4, WHOLLY = 0.95;

/* A shift of at most this share of a column's categories is theirs alone. */
static const double NARROW = 0.34;

/* A shift of most of a group gives it this share of its variance, to keep it from fading away. */
static const float BROAD_SHARE = 0.01F;

/* A suspicion stands for no more than so many rows, and each update leaves this share of it. */
static const float SUSPECT_ROWS = 16, SUSPICION_KEPT = 0.95F;

/* The dispersion follows about so many batches, of at least so many rows. Smaller ones count far
 * less, since they share their suspicion, and would raise the bar before a shift could reach it. */
static const double DISPERSION_BATCHES = 5, DISPERSION_ROWS = 32;

size_t kf_shift_sums(size_t outputs) {
    return DESCENT + outputs;
}

/* The sums of the slots that the rows read in one group, by open addressing. */
typedef struct {
    kf_head *head;
    kf_errors *errors;
    size_t width, most_places, places;
    uint32_t *slot; /* [places] */
    float *sums;    /* [places][width] */
    float *spare;   /* [width] */
    double bar;     /* in squared deviations, for rows that err independently */
} search;

static float *sums_of(const search *work, uint32_t slot) {
    size_t place = slot % work->places;
    while (work->slot[place] != slot && work->slot[place] != KF_NO_SLOT)
        place = (place + 1) % work->places;
    work->slot[place] = slot;
    return work->sums + place * work->width;
}

/* A light row's error counts as a small one, and not as a rare one. */
static void add_error(const search *work, const kf_row_error *error, float *sums) {
    float weight = error->weight;
    sums[ROWS] += 1;
    sums[RECENT_ROWS] += error->is_old ? 0 : 1;
    sums[CURVATURE] += weight * error->curvature;
    sums[CHANCE] += fmaxf(weight * weight, 1) * error->curvature * (float)work->head->noise;
    for (size_t k = 0; DESCENT + k < work->width; k++) {
        sums[DESCENT + k] += weight * error->descent[k];
        sums[SQUARES] += weight * weight * error->descent[k] * error->descent[k];
    }
}

static bool is_open(const kf_row_error *error, size_t index) {
    return !error->is_shifted && error->slot[index] != KF_NO_SLOT;
}

static double squared_descent(const search *work, const float *sums) {
    double square = 0;
    for (size_t at = DESCENT; at < work->width; at++)
        square += (double)sums[at] * sums[at];
    return square;
}

/* The square of the slot's mean error, in standard errors. A few rows of a rare class are far more
 * likely than a normal tail says, so for classes chance is widened as in Bernstein's inequality. */
static double surprise(const search *work, const float *sums) {
    double square = squared_descent(work, sums);
    double chance = fmax(sums[CHANCE], sums[SQUARES] / (WIDEST_ROW * WIDEST_ROW));
    chance += kf_classifies(&work->head->basis.loss) ? sqrt(2 * square) / 3 : 0;
    return chance > 0 && sums[CURVATURE] > 0 ? square / chance : 0;
}

/* A suspicion lets a few rows at a time reach the bar. If they reach it by themselves, the rows
 * from before the shift would only water it down. */
static void add_suspicion(const search *work, const float *suspicion, float *sums) {
    float *joined = work->spare;
    for (size_t at = 0; at < work->width; at++)
        joined[at] = sums[at] + suspicion[at];
    if (surprise(work, sums) <= fmax(work->bar, surprise(work, joined)))
        memcpy(sums, joined, work->width * sizeof *sums);
}

static void sum_group(search *work, size_t index) {
    const kf_head_group *group = &work->head->group[index];
    work->places = kf_least(work->most_places, group->slots.count);
    memset(work->slot, 0xFF, work->places * sizeof *work->slot);
    memset(work->sums, 0, work->places * work->width * sizeof *work->sums);
    float *suspect = sums_of(work, group->suspect);
    for (const kf_row_error *error = work->errors->error;
         error < work->errors->error + work->errors->count; error++)
        if (is_open(error, index))
            add_error(work, error, sums_of(work, error->slot[index]));
    add_suspicion(work, group->suspicion, suspect);
}

static bool is_of_one_category(const search *work) {
    const kf_row_error *error = work->errors->error;
    for (size_t g = 0; g < work->head->groups; g++) {
        size_t same = 0;
        while (same < work->errors->count && error[same].slot[g] == error[0].slot[g])
            same++;
        if (work->head->group[g].kind == KF_LEVELS && same == work->errors->count)
            return true;
    }
    return false;
}

/* Whether the rows that no shift has explained have nearly the same error, beyond chance, and no
 * category in common to lay it on. */
static bool err_alike(const search *work) {
    float *sums = memset(work->spare, 0, work->width * sizeof *sums);
    for (size_t i = 0; i < work->errors->count; i++)
        if (is_open(&work->errors->error[i], KF_CONSTANT))
            add_error(work, &work->errors->error[i], sums);
    return squared_descent(work, sums) > NEARLY * sums[ROWS] * sums[SQUARES] &&
           surprise(work, sums) > work->bar && !is_of_one_category(work);
}

static bool is_untaught(const kf_head_group *group, uint32_t slot) {
    return kf_record(&group->slots, slot)[KF_LASTING_VARIANCE] > group->variance[KF_LASTING] / 2;
}

/* A wide group has enough new categories to learn how large their levels are. If a batch is all of
 * one category, what its rows share is better laid on that category than on all others. */
static bool has_shifted(const search *work, size_t index, size_t place) {
    const kf_head_group *group = &work->head->group[index];
    const float *sums = work->sums + place * work->width;
    bool is_alone =
        group->kind == KF_LEVELS && !group->is_wide && sums[ROWS] >= (float)work->errors->count;
    double bar = work->bar * (is_alone ? 1 : work->head->dispersion);
    return surprise(work, sums) > fmax(bar, kf_constants.least_shift * sums[ROWS]) &&
           !(group->is_wide && is_untaught(group, work->slot[place]));
}

typedef struct {
    double explained; /* of the rows' squared errors */
    double breadth;   /* the share of the group's slots that it takes */
} candidate;

/* All rows of the present share the parts of its date, so those are no narrower than the constant.
 */
static candidate try_group(search *work, size_t index) {
    const kf_head *head = work->head;
    const kf_head_group *group = &head->group[index];
    size_t feature = index - KF_FIRST_FEATURE_GROUP, slots = kf_most(group->slots.count - 1, 1);
    candidate found = {0};
    if (group->kind == KF_CURVE) {
        if (!kf_head_has_curve(head, feature) || kf_tells_time(&head->present, feature) ||
            head->basis.grid.axis[feature].direction)
            return found;
        slots = kf_curve_bends(&head->basis.grid.axis[feature]);
    }
    sum_group(work, index);
    for (size_t place = 0; place < work->places; place++) {
        const float *sums = work->sums + place * work->width;
        if (!has_shifted(work, index, place))
            continue;
        found.explained += squared_descent(work, sums) / sums[CURVATURE];
        found.breadth += 1 / (double)slots;
    }
    return found;
}

/* Returns the most that any group explains. */
static double try_groups(search *work, candidate *found) {
    double best = 0;
    for (size_t g = 0; g < work->head->groups; g++) {
        found[g] = try_group(work, g);
        best = fmax(best, found[g].explained);
    }
    return best;
}

/* The narrowest group that explains a shift, or one past the last. When rows come a few at a time,
 * a narrow group's suspicion starts later than the constant's, so it is held to a lower bar. But
 * if all rows err alike, any group would take a few of them and leave the others, so it has to
 * explain them all. */
static size_t choose_group(search *work, candidate *found) {
    size_t groups = work->head->groups, chosen = groups;
    bool is_common = err_alike(work);
    double enough = (is_common ? WHOLLY : NEARLY) * try_groups(work, found);
    if (enough > 0 && !is_common && (float)work->errors->count < SUSPECT_ROWS) {
        work->bar *= LATE_START;
        enough *= LATE_START;
        try_groups(work, found);
    }
    for (size_t g = 0; enough > 0 && g < groups; g++)
        if (found[g].explained >= enough &&
            (chosen == groups || found[g].breadth < found[chosen].breadth - 1e-9))
            chosen = g;
    return chosen;
}

/* The first shift of a category is its level, and lasts. */
static void widen(const search *work, kf_head_group *group, uint32_t slot, const float *sums,
                  bool is_broad) {
    kf_head *head = work->head;
    const kf_loss *loss = &head->basis.loss;
    double size = fmin(sqrt(squared_descent(work, sums)) / sums[CURVATURE], kf_longest_step(loss));
    size *= sums[RECENT_ROWS] / sums[ROWS];
    size_t part = group->kind == KF_LEVELS && is_untaught(group, slot) ? KF_LASTING : KF_FADING;
    float *record = kf_record_edit(&group->slots, slot, head->arena);
    float variance = (float)fmin(size * size / kf_variance_unit(loss, head->noise), 1e6);
    if (record)
        record[part] += variance;
    if (is_broad && part == KF_FADING)
        group->variance[part] = fmaxf(group->variance[part], BROAD_SHARE * variance);
}

static bool lies_beyond_knots(const search *work, size_t index, const kf_row_error *error) {
    if (work->head->group[index].kind != KF_CURVE)
        return false;
    size_t feature = index - KF_FIRST_FEATURE_GROUP;
    const kf_axis *axis = &work->head->basis.grid.axis[feature];
    double value = kf_cell(&work->errors->scored->rows, error->row, feature);
    return value < axis->knot[0] || value > kf_last_knot(axis);
}

static void drop_suspicions(const search *work) {
    for (size_t g = 0; g < work->head->groups; g++)
        memset(work->head->group[g].suspicion, 0, work->width * sizeof(float));
}

/* Rows beyond a number's knots share a slot with those at its end, whom their shift would harm. So
 * they are left to the networks, unless such rows come again. */
static void accept_shift(search *work, size_t index, bool is_broad) {
    kf_head_group *group = &work->head->group[index];
    size_t shifted = 0, strays = 0;
    sum_group(work, index);
    for (kf_row_error *error = work->errors->error;
         error < work->errors->error + work->errors->count; error++) {
        if (!is_open(error, index))
            continue;
        size_t place = (size_t)(sums_of(work, error->slot[index]) - work->sums) / work->width;
        error->is_shifted = has_shifted(work, index, place);
        bool is_stray =
            error->is_shifted && !group->has_strayed && lies_beyond_knots(work, index, error);
        error->weight = is_stray || (error->is_shifted && error->is_old) ? 0 : error->weight;
        shifted += error->is_shifted;
        strays += is_stray;
    }
    group->has_strayed |= strays > 0;
    for (size_t place = 0; 2 * strays < shifted && place < work->places; place++)
        if (has_shifted(work, index, place))
            widen(work, group, work->slot[place], work->sums + place * work->width, is_broad);
    drop_suspicions(work);
}

/* A few late rows from before a change all err alike, and as a shift they would move every
 * prediction. So they are left to the networks too, unless such rows come again. */
static void set_stragglers_aside(const search *work) {
    kf_head_group *constant = &work->head->group[KF_CONSTANT];
    kf_errors *errors = work->errors;
    if (constant->has_strayed ||
        !kf_may_straggle(&work->head->present, errors->scored->rows.count) || !err_alike(work))
        return;
    for (size_t i = 0; i < errors->count; i++) {
        errors->error[i].is_shifted = true;
        errors->error[i].weight = 0;
    }
    constant->has_strayed = true;
    drop_suspicions(work);
}

static void remember_suspect(search *work, size_t index) {
    kf_head_group *group = &work->head->group[index];
    sum_group(work, index);
    const float *worst = sums_of(work, group->suspect);
    for (size_t place = 0; place < work->places; place++)
        if (surprise(work, work->sums + place * work->width) > surprise(work, worst)) {
            worst = work->sums + place * work->width;
            group->suspect = work->slot[place];
        }
    memcpy(group->suspicion, worst, work->width * sizeof *worst);
    kf_scale_weights(group->suspicion, work->width,
                     worst[ROWS] > SUSPECT_ROWS ? SUSPECT_ROWS / worst[ROWS] : SUSPICION_KEPT);
}

/* In many streams neighbouring rows err alike, as the hours of one day do. That raises the bar. */
static double next_dispersion(search *work) {
    double before = work->head->dispersion;
    sum_group(work, KF_CONSTANT);
    double share =
        pow(fmin((double)work->errors->count / DISPERSION_ROWS, 1), 2) / DISPERSION_BATCHES;
    double found = fmin(surprise(work, work->sums), work->bar * before);
    return fmax(before + share * (found - before), 1);
}

void kf_find_shifts(kf_head *head, kf_errors *errors, kf_arena *scratch) {
    size_t width = kf_shift_sums(head->basis.loss.outputs), places = 2 * errors->count + 2;
    double bar = pow(kf_constants.shift_deviations, 2);
    search work = {head,
                   errors,
                   width,
                   places,
                   .slot = KF_NEW(scratch, uint32_t, places),
                   .sums = kf_alloc(scratch, places, width * sizeof(float)),
                   .spare = KF_NEW(scratch, float, width),
                   .bar = bar};
    candidate *found = KF_NEW(scratch, candidate, head->groups);
    if (scratch->failed)
        return;
    set_stragglers_aside(&work);
    double dispersion = next_dispersion(&work);
    for (size_t round = 0, index; round < MOST_SHIFTS; round++) {
        work.bar = bar;
        if ((index = choose_group(&work, found)) == head->groups)
            break;
        accept_shift(&work, index, found[index].breadth > 0.5);
        /* That a few shops have moved says nothing of the stream. */
        if (round == 0 && head->group[index].kind == KF_LEVELS && found[index].breadth <= NARROW)
            dispersion = head->dispersion;
    }
    for (size_t g = 0; g < head->groups; g++)
        remember_suspect(&work, g);
    head->dispersion = dispersion;
}
