/* The words of a text that moved its score most. */
#ifndef KF_TEXT_EFFECTS_H
#define KF_TEXT_EFFECTS_H

#include "text/lexicon.h"

typedef struct {
    kf_span word; /* where it first stands in the text */
    uint32_t hash;
    double
        effect; /* in the target's units, or on the class's score less the mean of all classes' */
} kf_word_effect;

/* Each word once, by falling size of its effect, and none without one. A word has its trigrams, and
 * half of each pair that it is in. Check the scratch afterwards. */
size_t kf_word_effects(const kf_lexicon *lexicon, kf_span text, size_t output, kf_arena *scratch,
                       kf_word_effect **effects);

#endif
