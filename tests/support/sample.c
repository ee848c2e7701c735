#include "base/sizes.h"
#include "support/support.h"

static void add_column(kf_table *table, const char *name, kf_type type, const void *values) {
    kf_column column = {sizeof column, name, type, values};
    assert_ok(kf_table_add_column(table, &column, &last_error));
}

void add_numbers(kf_table *table, const char *name, const double *values) {
    add_column(table, name, KF_FLOAT64, values);
}

void add_texts(kf_table *table, const char *name, const char *const *values) {
    add_column(table, name, KF_TEXT, values);
}

static void draw_row(sample *data, size_t i, kf_random *random) {
    static const char *const COLOURS[] = {"red", "green", "blue"};
    static const char *const CLASSES[] = {"c0", "c1", "c2", "c3", "c4", "c5"};
    size_t colour = kf_random_below(random, 3);
    data->a[i] = kf_random_normal(random);
    data->b[i] = 4 * kf_random_uniform(random);
    data->noise[i] = kf_random_normal(random);
    data->colour[i] = COLOURS[colour];
    data->y[i] =
        2 * data->a[i] + (data->b[i] - 2) + ((double)colour - 1) + 0.2 * kf_random_normal(random);
    double rank = erfc(-data->y[i] / 3.5) / 2;
    if (data->classes)
        data->label[i] =
            CLASSES[kf_least((size_t)(rank * (double)data->classes), data->classes - 1)];
}

sample *sample_new(size_t rows, size_t classes, uint64_t seed) {
    sample *data = calloc(1, sizeof *data);
    assert_non_null(data);
    *data = (sample){.rows = rows, .classes = classes};
    double **numbers[] = {&data->a, &data->b, &data->noise, &data->y};
    for (size_t j = 0; j < 4; j++)
        *numbers[j] = KF_NEW(&data->arena, double, rows);
    data->colour = KF_NEW(&data->arena, const char *, rows);
    data->label = KF_NEW(&data->arena, const char *, rows);
    assert_false(data->arena.failed);
    kf_random random = {seed};
    for (size_t i = 0; i < rows; i++)
        draw_row(data, i, &random);
    sample_arrange(data, "abncy");
    return data;
}

void sample_arrange(sample *data, const char *initials) {
    kf_table_free(data->table);
    assert_ok(kf_table_new(data->rows, &data->table, &last_error));
    for (; *initials; initials++) {
        if (*initials == 'a')
            add_numbers(data->table, "a", data->a);
        else if (*initials == 'b')
            add_numbers(data->table, "b", data->b);
        else if (*initials == 'n')
            add_numbers(data->table, "noise", data->noise);
        else if (*initials == 'c')
            add_texts(data->table, "colour", data->colour);
        else if (data->classes)
            add_texts(data->table, "y", data->label);
        else
            add_numbers(data->table, "y", data->y);
    }
}

void sample_shuffle_target(sample *data) {
    kf_random random = {data->rows};
    for (size_t i = data->rows; i-- > 1;) {
        size_t other = kf_random_below(&random, i + 1);
        double value = data->y[i];
        const char *label = data->label[i];
        data->y[i] = data->y[other];
        data->label[i] = data->label[other];
        data->y[other] = value;
        data->label[other] = label;
    }
}

void sample_free(sample *data) {
    kf_table_free(data->table);
    kf_arena_free(&data->arena);
    free(data);
}
