/* A lexicon in the model file. docs/format.md gives the layout. */
#include <math.h>

#include "text/slots.h"

static void save_counting_terms(const kf_lexicon *lexicon, kf_writer *out) {
    kf_weigher weigher;
    kf_weigher_start(lexicon, &weigher);
    float room[KF_MOST_WORD_CLASSES];
    kf_whole_constant(lexicon, room);
    kf_write(out, room, lexicon->outputs * sizeof *room);
    for (size_t index = 0; index < lexicon->buckets.count; index++) {
        const kf_bucket *bucket = kf_bucket_at(lexicon, index);
        for (size_t way = 0; way < KF_WAYS; way++) {
            if (!kf_slot_counts(bucket, way))
                continue;
            kf_write_u32(out, bucket->hash[way]);
            const float *values = bucket->values + way * kf_slot_width(lexicon);
            kf_write(out, kf_whole_weights(&weigher, values, room),
                     lexicon->outputs * sizeof *room);
        }
    }
    kf_write_u32(out, 0);
}

void kf_lexicon_save(const kf_lexicon *lexicon, bool slim, kf_writer *out) {
    kf_write_u32(out, lexicon->classifies ? (uint32_t)lexicon->outputs : 0);
    kf_write_u8(out, slim);
    kf_write_f64(out, lexicon->centre);
    kf_write_f64(out, lexicon->scale);
    if (slim) {
        save_counting_terms(lexicon, out);
        return;
    }
    kf_write(out, lexicon->constant, kf_slot_width(lexicon) * sizeof(float));
    kf_write(out, lexicon->base, lexicon->outputs * sizeof(float));
    for (size_t k = 0; k < lexicon->outputs; k++) {
        kf_write_f64(out, lexicon->total[k].rows);
        kf_write_f64(out, lexicon->total[k].terms);
    }
    kf_write_f64(out, lexicon->bayes);
    kf_write_f64(out, lexicon->bayes_evidence);
    kf_write_f64(out, lexicon->rows);
    kf_write_f64(out, lexicon->mean_weight);
    kf_write_f64(out, lexicon->base_error);
    kf_write_f64(out, lexicon->error);
    kf_write_f64(out, lexicon->agreement);
    kf_write_f64(out, lexicon->agreement_square);
    for (size_t index = 0; index < lexicon->buckets.count; index++)
        kf_write(out, kf_bucket_at(lexicon, index), lexicon->buckets.width * sizeof(float));
}

/* Weights, and then any evidence. */
static void load_values(kf_reader *in, size_t weights, size_t count, float *values) {
    const void *bytes = kf_read(in, count * sizeof *values);
    if (!bytes || !values)
        return;
    memcpy(values, bytes, count * sizeof *values);
    bool sound = true;
    for (size_t k = 0; k < count; k++)
        sound &= values[k] <= 1e18F && values[k] >= (k < weights ? -1e18F : 0);
    kf_expect(in, sound);
}

static void load_buckets(kf_reader *in, kf_lexicon *lexicon) {
    size_t width = kf_slot_width(lexicon);
    for (size_t index = 0; index < lexicon->buckets.count && !in->damaged; index++) {
        kf_bucket *bucket = (void *)(lexicon->buckets.all + index * lexicon->buckets.width);
        const void *bytes = kf_read(in, sizeof *bucket);
        if (bytes)
            memcpy(bucket, bytes, sizeof *bucket);
        for (size_t way = 0; way < KF_WAYS; way++) {
            kf_expect(in, bucket->hash[way] ? kf_bucket_of(lexicon, bucket->hash[way]) == index
                                            : bucket->rows[way] == 0);
            load_values(in, lexicon->outputs, width, bucket->values + way * width);
        }
    }
}

static double load_size(kf_reader *in, double most) {
    double value = kf_read_f64(in);
    return kf_expect(in, value >= 0 && value <= most) ? value : 0;
}

kf_lexicon *kf_lexicon_load(kf_reader *in, size_t classes, kf_arena *arena) {
    size_t own = kf_read_u32(in);
    bool slim = kf_read_u8(in);
    kf_expect(in, own <= classes && own <= KF_MOST_WORD_CLASSES && (own > 0) == (classes > 0));
    kf_lexicon *lexicon = in->damaged ? NULL : kf_lexicon_copy(NULL, own, arena);
    if (!lexicon)
        return NULL;
    size_t outputs = lexicon->outputs;
    lexicon->centre = kf_read_f64(in);
    lexicon->scale = kf_read_f64(in);
    kf_expect(in, lexicon->scale > 0);
    load_values(in, outputs, slim ? outputs : kf_slot_width(lexicon), lexicon->constant);
    lexicon->bayes = 0;
    for (uint32_t hash; slim && (hash = kf_read_u32(in)) != 0;)
        load_values(in, outputs, outputs, kf_claim_slot(lexicon, hash, 2, arena));
    if (slim)
        return lexicon;
    load_values(in, outputs, outputs, lexicon->base);
    for (size_t k = 0; k < outputs; k++) {
        lexicon->total[k].rows = load_size(in, 1e18);
        lexicon->total[k].terms = load_size(in, 1e18);
    }
    lexicon->bayes = (float)load_size(in, lexicon->classifies ? 1e3 : 0);
    lexicon->bayes_evidence = (float)load_size(in, 1e18);
    lexicon->rows = load_size(in, INFINITY);
    lexicon->mean_weight = load_size(in, INFINITY);
    lexicon->base_error = load_size(in, INFINITY);
    lexicon->error = load_size(in, INFINITY);
    lexicon->agreement = kf_read_f64(in);
    lexicon->agreement_square = load_size(in, INFINITY);
    load_buckets(in, lexicon);
    return lexicon;
}
