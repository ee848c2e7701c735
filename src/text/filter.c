#include "text/filter.h"

#include <math.h>

#include "base/sizes.h"
#include "cells/words.h"
#include "settings/constants.h"
#include "text/slots.h"

/* At first, the scores follow the target merely because the base is still wrong. */
enum { MOST_NEWTON_STEPS = 8, SETTLING_ROWS = 30 };

/* The errors are means over about so many rows. A term's evidence is that of about its last so many
 * rows, so that its meaning can change. */
static const double JUDGED_ROWS = 500;
static const float KEPT_EVIDENCE = 1 - 1 / 2000.0F;

/* A row counts as no more than so many ordinary ones, and a residual as so many deviations. */
static const double MOST_WEIGHT = 20, MOST_DEVIATIONS = 4;

static const float LONGEST_STEP = 1.5F, NEGLIGIBLE_STEP = 0.02F;
static const float BAYES_PRECISION = 100, MOST_BAYES = 2;

typedef struct {
    uint32_t hash, entry; /* the latter in the table of those met */
    kf_term_kind kind;
    float input;
    float *values; /* or NULL */
} term;

struct kf_text_filter {
    kf_lexicon *lexicon;
    kf_arena *arena;
    size_t terms, mask;
    term *term;    /* the distinct ones of the text, after the constant */
    uint32_t *met; /* [mask + 1]: a hash table of their indices, or 0 */
    bool is_judged;
    float phrase_share; /* of a word's variance, for the other terms */

    /* For each output: */
    float known[KF_MOST_WORD_CLASSES];    /* the sum over the terms that counted */
    float bayes[KF_MOST_WORD_CLASSES];    /* what naive Bayes makes of them */
    float score[KF_MOST_WORD_CLASSES];    /* from all terms */
    float variance[KF_MOST_WORD_CLASSES]; /* of that */
    float step[KF_MOST_WORD_CLASSES], precision[KF_MOST_WORD_CLASSES];
    float probability[KF_MOST_WORD_CLASSES];
};

/* A byte brings at most a word, a pair and a trigram. */
static size_t entries_for(size_t bytes) {
    size_t entries = 64;
    while (entries < 4 * (bytes + 2))
        entries *= 2;
    return entries;
}

kf_text_filter *kf_text_filter_new(kf_lexicon *lexicon, size_t longest, bool are_labels,
                                   kf_arena *arena, kf_arena *scratch) {
    kf_text_filter *filter = KF_NEW(scratch, kf_text_filter, 1);
    term *terms = KF_NEW(scratch, term, 3 * (longest + 2));
    uint32_t *met = KF_NEW(scratch, uint32_t, entries_for(longest));
    if (scratch->failed)
        return NULL;
    filter->lexicon = lexicon;
    filter->arena = arena;
    filter->term = terms;
    filter->met = met;
    filter->phrase_share = are_labels ? kf_constants.label_phrase_share : 1;
    return filter;
}

static inline void count_term(void *context, kf_term_kind kind, uint32_t hash, const char *start,
                              const char *end) {
    (void)start, (void)end;
    kf_text_filter *filter = context;
    size_t at = hash & filter->mask;
    while (filter->met[at] && filter->term[filter->met[at]].hash != hash)
        at = (at + 1) & filter->mask;
    if (!filter->met[at]) {
        filter->met[at] = (uint32_t)filter->terms;
        filter->term[filter->terms++] = (term){hash, (uint32_t)at, kind};
        __builtin_prefetch(kf_bucket_at(filter->lexicon, kf_bucket_of(filter->lexicon, hash)));
    }
    filter->term[filter->met[at]].input++;
}

static bool find_terms(kf_text_filter *filter, kf_span text) {
    filter->mask = entries_for(text.length) - 1;
    filter->term[0] = (term){.input = 1, .values = filter->lexicon->constant};
    filter->terms = 1;
    size_t words = kf_split_text(text.start, text.start + text.length, count_term, filter);
    float share = 1 / sqrtf((float)kf_most(words, 1));
    for (term *each = filter->term + 1; each < filter->term + filter->terms; each++) {
        filter->met[each->entry] = 0;
        each->input *= share;
    }
    return words > 0;
}

static void sum_known_terms(kf_text_filter *filter) {
    const kf_lexicon *lexicon = filter->lexicon;
    float ratio[KF_MOST_WORD_CLASSES];
    kf_weigher weigher;
    kf_weigher_start(lexicon, &weigher);
    memset(filter->known, 0, lexicon->outputs * sizeof(float));
    memset(filter->bayes, 0, lexicon->outputs * sizeof(float));
    for (const term *each = filter->term + 1; each < filter->term + filter->terms; each++) {
        const float *values = kf_find_slot(lexicon, each->hash);
        for (size_t k = 0; values && k < lexicon->outputs; k++)
            filter->known[k] += each->input * values[k];
        if (!values || !lexicon->classifies)
            continue;
        kf_bayes_weights(&weigher, values, ratio);
        for (size_t k = 0; k < lexicon->outputs; k++)
            filter->bayes[k] += each->input * ratio[k];
    }
    for (size_t k = 0; k < lexicon->outputs; k++)
        filter->known[k] += lexicon->bayes * filter->bayes[k];
}

static void write_scores(kf_text_filter *filter, double *scores) {
    kf_whole_constant(filter->lexicon, filter->score);
    for (size_t k = 0; k < filter->lexicon->outputs; k++)
        filter->score[k] += filter->known[k];
    kf_lexicon_link(filter->lexicon, filter->score, scores);
}

bool kf_text_filter_read(kf_text_filter *filter, kf_span text, double *scores) {
    kf_lexicon *lexicon = filter->lexicon;
    if (text.length == 0 || !find_terms(filter, text))
        return false;
    kf_records_reserve(&lexicon->buckets, filter->terms, filter->arena);
    sum_known_terms(filter);
    for (term *each = filter->term + 1; each < filter->term + filter->terms; each++)
        each->values = kf_claim_slot(lexicon, each->hash, 1, filter->arena);
    if (scores)
        write_scores(filter, scores);
    filter->is_judged = false;
    return !filter->arena->failed;
}

static void softmax(const float *scores, size_t count, float *probability) {
    float top = -INFINITY, total = 0;
    for (size_t k = 0; k < count; k++)
        top = scores[k] > top ? scores[k] : top;
    for (size_t k = 0; k < count; k++)
        total += probability[k] = scores[k] > top - 30 ? expf(scores[k] - top) : 0;
    for (size_t k = 0; k < count; k++)
        probability[k] /= total;
}

/* Classes are learned against their recent shares. So a batch that lacks some says nothing against
 * those, and its words are not credited with what its mix of classes explains. */
static float offset_of(const kf_lexicon *lexicon, size_t output) {
    return lexicon->classifies ? logf(lexicon->base[output] + 1e-30F) : 0;
}

/* Only the first row with a text is judged, since its scores have not seen the others. */
static void judge(kf_text_filter *filter, float target) {
    kf_lexicon *lexicon = filter->lexicon;
    float *predicted = filter->probability;
    for (size_t k = 0; k < lexicon->outputs; k++)
        predicted[k] = offset_of(lexicon, k) + lexicon->constant[k] + filter->known[k];
    if (lexicon->classifies)
        softmax(predicted, lexicon->outputs, predicted);
    double share = 1 / fmin(lexicon->rows, JUDGED_ROWS), error = 0, base_error = 0, agreement = 0;
    for (size_t k = 0; k < lexicon->outputs; k++) {
        double truth = lexicon->classifies ? (float)((size_t)target == k) : target;
        double surprise = truth - lexicon->base[k];
        error += (truth - predicted[k]) * (truth - predicted[k]);
        base_error += surprise * surprise;
        agreement += surprise * (predicted[k] - lexicon->base[k]);
        lexicon->base[k] += lexicon->classifies ? 0 : (float)(share * surprise);
    }
    lexicon->error += share * (error - lexicon->error);
    lexicon->base_error += share * (base_error - lexicon->base_error);
    bool is_settled = lexicon->rows > SETTLING_ROWS && lexicon->base_error > 0;
    agreement = is_settled ? agreement / lexicon->base_error : 0;
    lexicon->agreement += agreement;
    lexicon->agreement_square += agreement * agreement;
    filter->is_judged = true;
}

static void step_value(kf_text_filter *filter, float target, float weight) {
    float most = (float)(MOST_DEVIATIONS * sqrt(filter->lexicon->base_error));
    *filter->precision = weight / (1 + weight * *filter->variance);
    *filter->step = *filter->precision * fmaxf(-most, fminf(target - *filter->score, most));
}

/* One Newton step towards the likeliest scores, given the row. The Hessian is a diagonal less one
 * outer product, so the formula of Sherman and Morrison inverts it. Returns the step's length. */
static float newton_step(kf_text_filter *filter, size_t class, float weight, float *moved) {
    size_t classes = filter->lexicon->outputs;
    const float *p = filter->probability;
    float *step = filter->step, *inverse = filter->precision, along = 0, rest = 1e-12F, longest = 0;
    for (size_t k = 0; k < classes; k++) {
        step[k] = weight * ((float)(k == class) - p[k]) - moved[k] / filter->variance[k];
        inverse[k] = 1 / (1 / filter->variance[k] + weight * p[k]);
        along += p[k] * inverse[k] * step[k];
        rest += p[k] * inverse[k] / filter->variance[k];
    }
    for (size_t k = 0; k < classes; k++) {
        step[k] = inverse[k] * (step[k] + weight * p[k] * along / rest);
        longest = fabsf(step[k]) > longest ? fabsf(step[k]) : longest;
    }
    for (size_t k = 0; k < classes; k++) {
        step[k] *= longest > LONGEST_STEP ? LONGEST_STEP / longest : 1;
        moved[k] += step[k];
        filter->score[k] += step[k];
    }
    softmax(filter->score, classes, filter->probability);
    return longest;
}

/* The squared descent joins the curvature, or one confident mistake would undo naive Bayes. */
static void step_bayes(kf_text_filter *filter, size_t class, float weight) {
    kf_lexicon *lexicon = filter->lexicon;
    float mean = 0, variance = 0;
    for (size_t k = 0; k < lexicon->outputs; k++)
        mean += filter->probability[k] * filter->bayes[k];
    for (size_t k = 0; k < lexicon->outputs; k++)
        variance += filter->probability[k] * (filter->bayes[k] - mean) * (filter->bayes[k] - mean);
    float descent = filter->bayes[class] - mean;
    lexicon->bayes_evidence =
        KEPT_EVIDENCE * lexicon->bayes_evidence + weight * (variance + descent * descent) / 2;
    lexicon->bayes += weight * descent / (BAYES_PRECISION + lexicon->bayes_evidence);
    lexicon->bayes = fmaxf(0, fminf(lexicon->bayes, MOST_BAYES));
}

static void count_class(kf_text_filter *filter, size_t class, float weight) {
    kf_lexicon *lexicon = filter->lexicon;
    lexicon->total[class].rows += weight;
    for (const term *each = filter->term + 1; each < filter->term + filter->terms; each++) {
        lexicon->total[class].terms += weight * each->input;
        if (each->values)
            each->values[2 * lexicon->outputs + class] += weight * each->input;
    }
}

/* A rare word is very uncertain, so one linear step would go far past the likeliest scores. */
static void step_classes(kf_text_filter *filter, size_t class, float weight) {
    size_t classes = filter->lexicon->outputs;
    float moved[KF_MOST_WORD_CLASSES] = {0};
    softmax(filter->score, classes, filter->probability);
    step_bayes(filter, class, weight);
    count_class(filter, class, weight);
    for (size_t i = 0; i < MOST_NEWTON_STEPS; i++)
        if (newton_step(filter, class, weight, moved) < NEGLIGIBLE_STEP)
            break;
    for (size_t k = 0; k < classes; k++) {
        float curvature = weight * filter->probability[k] * (1 - filter->probability[k]);
        filter->step[k] = moved[k] / filter->variance[k];
        filter->precision[k] = curvature / (1 + curvature * filter->variance[k]);
    }
}

static void add_term(kf_text_filter *filter, const term *each, float prior_precision) {
    size_t outputs = filter->lexicon->outputs;
    const float *restrict weight = each->values, *restrict evidence = weight + outputs;
    for (size_t k = 0; k < outputs; k++) {
        filter->score[k] += each->input * weight[k];
        filter->variance[k] += each->input * each->input / (prior_precision + evidence[k]);
    }
}

static void step_term(const kf_text_filter *filter, const term *each, float prior_precision) {
    size_t outputs = filter->lexicon->outputs;
    float *restrict weight = each->values, *restrict evidence = weight + outputs;
    for (size_t k = 0; k < outputs; k++) {
        float gain = each->input / (prior_precision + evidence[k]);
        float added = each->input * filter->precision[k], left = 1 - gain * added;
        weight[k] += gain * filter->step[k];
        evidence[k] =
            KEPT_EVIDENCE * evidence[k] + each->input * added / (left > 1e-3F ? left : 1e-3F);
        evidence[k] = evidence[k] > 1e-20F ? evidence[k] : 0;
    }
}

/* Spelling helps where the text all but decides the target, as with the codes of products. Where it
 * is noisy, trigrams only blur the words. */
static float trigram_share(const kf_lexicon *lexicon) {
    double square = kf_explained_share(lexicon) * kf_explained_share(lexicon);
    return fmaxf((float)(square * square), kf_constants.least_trigram_share);
}

void kf_text_filter_step(kf_text_filter *filter, double target, double weight) {
    kf_lexicon *lexicon = filter->lexicon;
    if (lexicon->classifies && target >= (double)lexicon->outputs)
        return;
    if (!lexicon->classifies)
        target = fmax(-1e12, fmin((target / 2 - lexicon->centre / 2) / lexicon->scale * 2, 1e12));
    lexicon->rows++;
    lexicon->mean_weight += (weight - lexicon->mean_weight) / fmin(lexicon->rows, JUDGED_ROWS);
    weight = fmin(weight / lexicon->mean_weight, MOST_WEIGHT);
    if (!filter->is_judged)
        judge(filter, (float)target);
    float word = kf_word_variance(lexicon);
    float prior_precision[] = {[KF_WORD] = 1 / word,
                               [KF_PAIR] = 1 / (word * filter->phrase_share),
                               [KF_TRIGRAM] =
                                   1 / (word * filter->phrase_share * trigram_share(lexicon))};
    for (size_t k = 0; k < lexicon->outputs; k++) {
        filter->score[k] = offset_of(lexicon, k) + lexicon->bayes * filter->bayes[k];
        filter->variance[k] = 0;
    }
    for (const term *each = filter->term; each < filter->term + filter->terms; each++)
        if (each->values)
            add_term(filter, each, prior_precision[each->kind]);
    if (lexicon->classifies)
        step_classes(filter, (size_t)target, (float)weight);
    else
        step_value(filter, (float)target, (float)weight);
    for (const term *each = filter->term; each < filter->term + filter->terms; each++)
        if (each->values)
            step_term(filter, each, prior_precision[each->kind]);
}
