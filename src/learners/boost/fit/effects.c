#include "learners/boost/fit/effects.h"

#include <math.h>

#include "base/sizes.h"

/* Of one column. Only a table with many classes and very many categories meets it. */
enum { MOST_EFFECTS = 1 << 24 };

static bool lacks_slots(const kf_feature *feature, const kf_axis *axis) {
    for (size_t c = 0; !axis->knot && c < feature->categories; c++)
        if (!kf_has_slot(axis, c))
            return true;
    return false;
}

static bool has_table(const kf_effects *effects, size_t feature) {
    return effects && feature < effects->features && effects->table[feature].categories > 0;
}

kf_effects kf_effects_new(const kf_shape *shape, const kf_grid *grid, const kf_effects *old,
                          kf_arena *arena) {
    kf_effects effects = {0, kf_shape_outputs(shape),
                          KF_NEW(arena, kf_effect_table, grid->features)};
    for (size_t j = 0; !arena->failed && j < grid->features; j++) {
        if (!has_table(old, j) && !lacks_slots(&shape->feature[j], &grid->axis[j]))
            continue;
        size_t count = kf_least(shape->feature[j].categories, MOST_EFFECTS / effects.outputs);
        effects.table[j] =
            (kf_effect_table){count, 0, kf_alloc(arena, count, effects.outputs * sizeof(float)),
                              KF_NEW(arena, float, count)};
        effects.features = j + 1;
    }
    return arena->failed ? (kf_effects){0} : effects;
}

kf_effects kf_effects_copy(const kf_effects *effects, kf_arena *arena) {
    kf_effects copy = *effects;
    copy.table = kf_copy(arena, effects->table, effects->features, sizeof *copy.table);
    for (size_t j = 0; copy.table && j < copy.features; j++) {
        kf_effect_table *table = &copy.table[j];
        table->effect =
            kf_copy(arena, table->effect, table->categories, copy.outputs * sizeof(float));
        table->evidence = kf_copy(arena, table->evidence, table->categories, sizeof(float));
    }
    return copy;
}

static void absorb_category(kf_effects *effects, kf_effects_source source, size_t feature,
                            size_t category, kf_effect_table *to, size_t index) {
    const kf_effect_table *from = &source.effects->table[feature];
    const float *effect = from->effect + category * source.effects->outputs;
    float *own = to->effect + index * effects->outputs;
    double before = to->evidence[index] + to->ridge;
    to->evidence[index] += (float)(source.kept * from->evidence[category]);
    double after = to->evidence[index] + to->ridge;
    double factor = source.kept * source.ratio * (from->evidence[category] + from->ridge) / after;
    for (size_t k = 0; k < effects->outputs; k++)
        own[k] *= (float)(before / after);
    for (size_t k = 0; k < source.effects->outputs; k++)
        own[source.map && effects->outputs > 1 ? source.map->class[k] : k] +=
            (float)(factor * effect[k]);
}

void kf_effects_absorb(kf_effects *effects, kf_effects_source source, const kf_grid *new_grid) {
    for (size_t j = 0; j < source.effects->features; j++) {
        const kf_effect_table *from = &source.effects->table[j];
        size_t feature = source.map ? source.map->feature[j] : j;
        if (from->ridge == 0 || !has_table(effects, feature))
            continue;
        kf_effect_table *to = &effects->table[feature];
        to->ridge = to->ridge > 0 ? to->ridge : from->ridge;
        for (size_t c = 0; c < from->categories; c++) {
            size_t index = source.map ? source.map->category[j][c] : c;
            bool is_relearned = new_grid && (kf_has_slot(&source.grid->axis[j], c) ||
                                             kf_has_slot(&new_grid->axis[feature], index));
            if (index < to->categories && !is_relearned)
                absorb_category(effects, source, j, c, to, index);
        }
    }
}

static void add_effect(const kf_effects *effects, size_t feature, double cell, float *scores) {
    const float *effect = kf_effect_of(effects, feature, cell);
    for (size_t k = 0; effect && k < effects->outputs; k++)
        scores[k] += effect[k];
}

void kf_effects_add(const kf_effects *effects, const double *cells, float *scores) {
    for (size_t j = 0; j < effects->features; j++)
        add_effect(effects, j, cells[j], scores);
}

void kf_effects_add_all(const kf_effects *effects, const kf_rows *rows, float *scores) {
    for (size_t j = 0; j < effects->features; j++)
        for (size_t i = 0; has_table(effects, j) && i < rows->count; i++)
            add_effect(effects, j, kf_cell(rows, i, j), scores + i * effects->outputs);
}

void kf_effects_save(const kf_effects *effects, kf_writer *out) {
    kf_write_u32(out, (uint32_t)effects->features);
    for (size_t j = 0; j < effects->features; j++) {
        const kf_effect_table *table = &effects->table[j];
        kf_write_u32(out, (uint32_t)table->categories);
        if (table->categories == 0)
            continue;
        kf_write_f64(out, table->ridge);
        kf_write(out, table->effect, table->categories * effects->outputs * sizeof(float));
        kf_write(out, table->evidence, table->categories * sizeof(float));
    }
}

static kf_effect_table load_table(kf_reader *in, const kf_feature *feature, size_t outputs,
                                  kf_arena *arena) {
    kf_effect_table table = {kf_read_u32(in)};
    if (table.categories == 0 || !kf_expect(in, table.categories <= feature->categories))
        return (kf_effect_table){0};
    table.ridge = kf_read_f64(in);
    kf_expect(in, table.ridge >= 0);
    table.effect = kf_read_floats(in, arena, table.categories * outputs);
    table.evidence = kf_read_floats(in, arena, table.categories);
    for (size_t c = 0; table.evidence && c < table.categories; c++)
        kf_expect(in, table.evidence[c] >= 0);
    return table;
}

kf_effects kf_effects_load(kf_reader *in, const kf_shape *shape, kf_arena *arena) {
    size_t features = in->version == 1 ? 0 : kf_read_u32(in);
    if (!kf_expect(in, features <= shape->features))
        return (kf_effects){0};
    kf_effects effects = {features, kf_shape_outputs(shape),
                          KF_NEW(arena, kf_effect_table, features)};
    for (size_t j = 0; effects.table && j < features; j++)
        effects.table[j] = load_table(in, &shape->feature[j], effects.outputs, arena);
    return effects;
}
