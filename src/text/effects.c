#include "text/effects.h"

#include <math.h>
#include <stdlib.h>

#include "cells/words.h"
#include "text/slots.h"

typedef struct {
    kf_weigher weigher;
    size_t output, count;
    kf_word_effect *effect; /* the one after the last gathers the next word's trigrams */
} tracing;

static double effect_of(const tracing *work, uint32_t hash) {
    const kf_lexicon *lexicon = work->weigher.lexicon;
    const float *values = kf_find_slot(lexicon, hash);
    if (!values || work->output >= lexicon->outputs)
        return 0;
    float room[KF_MOST_WORD_CLASSES];
    const float *weights = kf_whole_weights(&work->weigher, values, room);
    double effect = weights[work->output];
    for (size_t k = 0; lexicon->classifies && k < lexicon->outputs; k++)
        effect -= weights[k] / (double)lexicon->outputs;
    return effect * lexicon->scale;
}

static void trace(void *context, kf_term_kind kind, uint32_t hash, const char *start,
                  const char *end) {
    tracing *work = context;
    kf_word_effect *next = work->effect + work->count;
    double effect = effect_of(work, hash);
    if (kind == KF_PAIR) {
        next[-1].effect += effect / 2;
        next[-2].effect += effect / 2;
    } else if (kind == KF_WORD) {
        *next = (kf_word_effect){{start, (size_t)(end - start)}, hash, next->effect + effect};
        work->count++;
    } else {
        next->effect += effect;
    }
}

static int by_place(const kf_word_effect *a, const kf_word_effect *b) {
    return (a->word.start > b->word.start) - (a->word.start < b->word.start);
}

static int by_word(const void *a, const void *b) {
    const kf_word_effect *x = a, *y = b;
    return x->hash == y->hash ? by_place(x, y) : x->hash < y->hash ? -1 : 1;
}

static int by_size(const void *a, const void *b) {
    const kf_word_effect *x = a, *y = b;
    return fabs(x->effect) == fabs(y->effect)  ? by_place(x, y)
           : fabs(x->effect) > fabs(y->effect) ? -1
                                               : 1;
}

size_t kf_word_effects(const kf_lexicon *lexicon, kf_span text, size_t output, kf_arena *scratch,
                       kf_word_effect **effects) {
    kf_word_effect *all = *effects = KF_NEW(scratch, kf_word_effect, text.length + 1);
    if (!all || text.length == 0)
        return 0;
    tracing work = {.output = output, .effect = all};
    kf_weigher_start(lexicon, &work.weigher);
    size_t words = kf_split_text(text.start, text.start + text.length, trace, &work), count = 0;
    qsort(all, words, sizeof *all, by_word);
    for (size_t i = 0; i < words; i++) {
        all[i].effect /= sqrt((double)words);
        if (count > 0 && all[count - 1].hash == all[i].hash)
            all[count - 1].effect += all[i].effect;
        else
            all[count++] = all[i];
    }
    qsort(all, count, sizeof *all, by_size);
    while (count > 0 && all[count - 1].effect == 0)
        count--;
    return count;
}
