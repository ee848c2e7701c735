#include "head/errors.h"

#include <string.h>

#include "settings/constants.h"

/* A score that is so much lower has no probability left. */
static const float RULED_OUT = 100;

static void find_slots(const kf_head *head, const kf_head_row *row, uint32_t *slot) {
    for (size_t g = 0; g < head->groups; g++)
        slot[g] = KF_NO_SLOT;
    for (const kf_term *term = row->term; term < row->term + row->terms; term++)
        if (term->group != KF_SLOPES && term->input >= 0.5F)
            slot[term->group] = term->slot;
}

static void find_error(const kf_head *head, kf_head_pass *pass, kf_errors *errors,
                       kf_row_error *error) {
    const kf_rows *rows = &errors->scored->rows;
    const kf_parabola *parabola = &pass->parabola;
    const kf_fade *fade = &head->present.fade;
    kf_head_read_scored(head, errors->scored, error->row, &pass->row);
    find_slots(head, &pass->row, error->slot);
    if (kf_classifies(&head->basis.loss))
        errors->has_class[(size_t)kf_target(rows, error->row)] = true;
    if (!kf_head_compare(head, kf_target(rows, error->row), pass))
        return;
    error->is_old = fade->feature != KF_NO_DATE &&
                    pass->row.cells[fade->feature] < fade->from - head->present.stride;
    error->weight = kf_head_weight(head, rows, error->row);
    error->curvature = parabola->curvature;
    error->square = parabola->square;
    memcpy(error->descent, parabola->descent, parabola->outputs * sizeof *error->descent);
    for (size_t k = 0; parabola->probability && k < parabola->outputs; k++)
        errors->expected[k] += parabola->probability[k];
}

kf_errors kf_find_errors(const kf_head *head, const kf_scored_rows *scored, const uint32_t *rows,
                         size_t count, kf_head_pass *pass, kf_arena *scratch) {
    size_t outputs = head->basis.loss.outputs;
    kf_errors errors = {scored, count, KF_NEW(scratch, kf_row_error, count),
                        KF_NEW(scratch, double, outputs), KF_NEW(scratch, bool, outputs)};
    float *descent = kf_alloc(scratch, count, outputs * sizeof *descent);
    uint32_t *slot = kf_alloc(scratch, count, head->groups * sizeof *slot);
    for (size_t i = 0; !scratch->failed && i < count; i++) {
        errors.error[i] = (kf_row_error){rows[i], .descent = descent + i * outputs,
                                         .slot = slot + i * head->groups};
        find_error(head, pass, &errors, &errors.error[i]);
    }
    return errors;
}

bool kf_are_picked_by_class(const kf_head *head, const kf_errors *errors) {
    double lacking = 0;
    for (size_t k = 0; k < head->basis.loss.outputs; k++)
        lacking += errors->has_class[k] ? 0 : errors->expected[k];
    return lacking > kf_constants.most_lacking_rows;
}

void kf_rule_out_lacking(const kf_head *head, const kf_errors *errors, float *scores) {
    for (size_t k = 0; kf_classifies(&head->basis.loss) && k < head->basis.loss.outputs; k++)
        if (!errors->has_class[k] &&
            expf(head->basis.base[k]) * (double)errors->count > kf_constants.most_lacking_rows)
            scores[k] -= RULED_OUT;
}
