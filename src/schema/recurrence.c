#include "schema/recurrence.h"

#include "base/sizes.h"
#include "table/table.h"

/* 0 for a missing cell. */
static uint64_t hash_cell(const kf_column *column, size_t row, const kf_spelling *spelling) {
    kf_entry cell = kf_entry_at(column, row, spelling);
    kf_label_room room;
    kf_span label = kf_entry_label(&cell, spelling, &room);
    return label.length ? kf_hash_alike(label) : 0;
}

static uint32_t hash_row(kf_label_source source, size_t row) {
    uint64_t sum = 0;
    for (size_t j = 0; j < kf_table_columns(source.table); j++)
        sum += hash_cell(kf_table_column(source.table, j), row, source.spelling);
    return (uint32_t)sum;
}

/* Evenly over the rows. */
static void take_sample(kf_recurrence *recurrence, kf_label_source source) {
    size_t rows = kf_table_rows(source.table);
    size_t wanted = kf_least(rows, KF_SAMPLED_LABELS);
    for (size_t i = 0; i < wanted; i++) {
        size_t row = i * rows / wanted;
        uint32_t label = (uint32_t)hash_cell(source.column, row, source.spelling);
        if (label == 0)
            continue;
        recurrence->sample[recurrence->count].label = label;
        recurrence->sample[recurrence->count++].row = hash_row(source, row);
    }
}

static kf_status mark_recurred(kf_recurrence *recurrence, kf_label_source source, kf_job *job) {
    for (size_t row = 0; row < kf_table_rows(source.table); row++) {
        KF_TRY(kf_poll_at_row(job, row));
        uint32_t label = (uint32_t)hash_cell(source.column, row, source.spelling);
        for (size_t i = 0; i < recurrence->count; i++)
            if (recurrence->sample[i].label == label && !recurrence->sample[i].recurred)
                recurrence->sample[i].recurred = recurrence->sample[i].row != hash_row(source, row);
    }
    return KF_OK;
}

/* A label that the sampled table has twice would seem to recur if that table were sent again. */
kf_status kf_recurrence_follow(kf_recurrence *recurrence, kf_label_source source, kf_job *job) {
    if (recurrence->count > 0)
        return mark_recurred(recurrence, source, job);
    kf_recurrence drawn = {0};
    take_sample(&drawn, source);
    KF_TRY(mark_recurred(&drawn, source, job));
    for (size_t i = 0; i < drawn.count; i++)
        if (!drawn.sample[i].recurred)
            recurrence->sample[recurrence->count++] = drawn.sample[i];
    return KF_OK;
}

double kf_recurred_share(const kf_recurrence *recurrence) {
    size_t recurred = 0;
    for (size_t i = 0; i < recurrence->count; i++)
        recurred += recurrence->sample[i].recurred;
    return recurred ? (double)recurred / (double)recurrence->count : 0;
}

void kf_recurrence_save(const kf_recurrence *recurrence, kf_writer *out) {
    kf_write_u8(out, (uint8_t)recurrence->count);
    for (size_t i = 0; i < recurrence->count; i++) {
        kf_write_u32(out, recurrence->sample[i].label);
        kf_write_u32(out, recurrence->sample[i].row);
        kf_write_u8(out, recurrence->sample[i].recurred);
    }
}

kf_recurrence kf_recurrence_load(kf_reader *in) {
    kf_recurrence recurrence = {0};
    size_t count = kf_read_u8(in);
    for (; kf_expect(in, count <= KF_SAMPLED_LABELS) && recurrence.count < count;
         recurrence.count++) {
        recurrence.sample[recurrence.count].label = kf_read_u32(in);
        recurrence.sample[recurrence.count].row = kf_read_u32(in);
        recurrence.sample[recurrence.count].recurred = kf_read_u8(in);
    }
    return recurrence;
}
