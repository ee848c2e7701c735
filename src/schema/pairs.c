#include "schema/pairs.h"

#include "base/random.h"
#include "base/sizes.h"
#include "table/copies.h"

enum { MOST_DATES = 4, MOST_ITEMS = 1 << 18, ROWS_PER_TASK = 4096 };

/* A mean is shrunk as if by so many more rows. */
static const double PRIOR_ROWS = 5;

static size_t feature_of(const kf_schema *schema, size_t column) {
    return schema->field[column].first_feature;
}

bool kf_schema_has_pairs(const kf_schema *schema) {
    return schema->pairs > 0;
}

kf_status kf_add_gaps(kf_arena *arena, kf_error *error, const kf_schema **schema) {
    uint32_t date[MOST_DATES];
    kf_derived gap[MOST_DATES * MOST_DATES];
    size_t dates = 0, gaps = 0;
    for (uint32_t j = 0; j < (*schema)->names.count && dates < MOST_DATES; j++) {
        if ((*schema)->field[j].kind != KF_COLUMN_DATE)
            continue;
        for (size_t i = 0; i < dates; i++)
            gap[gaps++] = (kf_derived){0, j, KF_GAP, .other = date[i]};
        date[dates++] = j;
    }
    return gaps ? kf_schema_with_derived(gap, gaps, arena, error, schema) : KF_OK;
}

/* ---- Reading -------------------------------------------------------------------------------- */

static kf_pair *find_pair(const kf_schema *schema, kf_column_pair columns) {
    for (size_t p = 0; p < schema->pairs; p++)
        if (schema->pair[p].columns.first == columns.first &&
            schema->pair[p].columns.second == columns.second)
            return &schema->pair[p];
    return NULL;
}

const kf_pair *kf_pair_of(const kf_schema *schema, const kf_derived *derived) {
    return find_pair(schema, (kf_column_pair){derived->column, derived->other});
}

/* The sums are of the targets less the centre, and an item's rank is its count of rows. */
double kf_pair_input(const kf_pair *pair, const kf_item *item, size_t index) {
    if (!item || item->rank < KF_FEWEST_IN_A_PAIR || index > pair->items.values)
        return 0;
    double input = index ? item->value[index - 1] / (item->rank + PRIOR_ROWS) : log(item->rank);
    return isfinite(input) ? (float)input : 0;
}

static double derive(const kf_derived *derived, const kf_pair *pair, double first, double second) {
    if (derived->source == KF_GAP)
        return first - second;
    return kf_pair_input(pair, kf_map_find(&pair->items, kf_pair_key(first, second)),
                         derived->index);
}

static bool reads_two(const kf_derived *derived) {
    return derived->source == KF_GAP || derived->source == KF_PAIR_INPUT;
}

void kf_derive_cells(const kf_schema *schema, double *features) {
    for (size_t i = 0; i < schema->derived_count; i++) {
        const kf_derived *each = &schema->derived[i];
        if (reads_two(each))
            features[each->feature] =
                derive(each, kf_pair_of(schema, each), features[feature_of(schema, each->column)],
                       features[feature_of(schema, each->other)]);
        else if (each->source == KF_ENTITY_INPUT)
            features[each->feature] = NAN;
    }
}

typedef struct {
    const kf_schema *schema;
    const kf_rows *rows;
    double **values; /* of each derived feature that reads two columns */
} deriving;

static kf_status derive_rows(void *context, size_t task, size_t worker, kf_job *job) {
    (void)worker;
    const deriving *work = context;
    const kf_schema *schema = work->schema;
    size_t end = kf_least((task + 1) * ROWS_PER_TASK, work->rows->count);
    for (size_t i = 0; i < schema->derived_count; i++) {
        const kf_derived *each = &schema->derived[i];
        const kf_pair *pair = kf_pair_of(schema, each);
        for (size_t row = task * ROWS_PER_TASK; reads_two(each) && row < end; row++)
            work->values[i][row] =
                derive(each, pair, kf_cell(work->rows, row, feature_of(schema, each->column)),
                       kf_cell(work->rows, row, feature_of(schema, each->other)));
    }
    return kf_poll(job);
}

kf_status kf_derive_columns(const kf_schema *schema, const kf_rows *rows, kf_values *feature,
                            kf_arena *arena, kf_job *job) {
    static const double MISSING = NAN;
    if (schema->derived_count == 0)
        return KF_OK;
    deriving work = {schema, rows, KF_NEW(arena, double *, schema->derived_count)};
    for (size_t i = 0; work.values && i < schema->derived_count; i++) {
        const kf_derived *each = &schema->derived[i];
        if (reads_two(each)) {
            work.values[i] = KF_NEW(arena, double, rows->count);
            feature[each->feature] = (kf_values){(const char *)work.values[i], sizeof(double)};
        } else if (each->source == KF_ENTITY_INPUT) {
            feature[each->feature] = (kf_values){(const char *)&MISSING};
        }
    }
    KF_TRY(kf_arena_check(arena, job->error));
    return kf_parallel(job, kf_blocks(rows->count, ROWS_PER_TASK), derive_rows, &work);
}

/* ---- Learning ------------------------------------------------------------------------------- */

/* The schema's pair of those columns, which starts as a copy of `like`. NULL if the arena fails. */
static kf_pair *take_pair(kf_schema *schema, const kf_pair *like, kf_arena *arena) {
    kf_pair *pair = find_pair(schema, like->columns);
    if (pair)
        return pair;
    if (schema->pairs % KF_MOST_PAIRS == 0) {
        kf_pair *more = KF_NEW(arena, kf_pair, schema->pairs + KF_MOST_PAIRS);
        if (!more)
            return NULL;
        schema->pair =
            schema->pairs ? memcpy(more, schema->pair, schema->pairs * sizeof *more) : more;
    }
    pair = &schema->pair[schema->pairs++];
    *pair = *like;
    pair->items = kf_map_copy(&like->items, arena);
    return pair;
}

typedef struct {
    const kf_schema *schema;
    const kf_rows *rows;
    kf_arena *arena;
    const uint32_t *original, *order;
    kf_pair *pair;
} teaching;

static uint64_t key_of(const teaching *work, size_t row) {
    kf_column_pair columns = work->pair->columns;
    return kf_pair_key(kf_cell(work->rows, row, feature_of(work->schema, columns.first)),
                       kf_cell(work->rows, row, feature_of(work->schema, columns.second)));
}

static void add_row(const teaching *work, size_t row, kf_item *item) {
    item->rank++;
    for (size_t k = 0; k < work->pair->items.values; k++) {
        double rate = kf_rate_of(kf_target(work->rows, row), work->schema->classes.count, k);
        item->value[k] += (float)fmax(-1e25, fmin(rate - work->pair->centre[k], 1e25));
    }
}

/* A row's inputs come from the rows before it in a random order, and its copies share them. From
 * all other rows, they would be lower by the row's own target, which networks learn to read back.
 */
static void learn_rows(const teaching *work, float *inputs) {
    size_t width = 1 + work->pair->items.values;
    const float *last = NULL;
    for (size_t i = 0; i < work->rows->count; i++) {
        size_t row = work->order[i];
        kf_item *item = kf_map_edit(&work->pair->items, key_of(work, row), work->arena);
        bool is_copy = last && work->original[row] == work->original[work->order[i - 1]];
        float *own = inputs + kf_row_entry(work->rows, row) * width;
        for (size_t k = 0; k < width; k++)
            own[k] = is_copy ? last[k] : (float)kf_pair_input(work->pair, item, k);
        last = own;
        if (item && !is_copy)
            add_row(work, row, item);
    }
}

static void shuffle(teaching *work, uint64_t seed, kf_arena *scratch) {
    work->original = kf_find_originals(work->rows, scratch);
    double *key = KF_NEW(scratch, double, work->rows->count);
    for (size_t i = 0; !scratch->failed && i < work->rows->count; i++)
        key[i] = (double)(kf_seed_for(seed, work->original[i]) >> 11);
    work->order = kf_rising_order(key, work->rows->count, scratch);
}

static kf_status teach_pair(const teaching *work, kf_arena *scratch, kf_job *job,
                            kf_values *feature) {
    kf_pair *pair = work->pair;
    size_t width = 1 + pair->items.values;
    float *inputs = kf_alloc(scratch, kf_rows_entries(work->rows), width * sizeof *inputs);
    KF_TRY(kf_arena_check(scratch, job->error));
    learn_rows(work, inputs);
    for (size_t i = 0; i < work->schema->derived_count; i++) {
        const kf_derived *each = &work->schema->derived[i];
        if (each->source == KF_PAIR_INPUT && kf_pair_of(work->schema, each) == pair &&
            each->index < width)
            feature[each->feature] = (kf_values){(const char *)(inputs + each->index),
                                                 (ptrdiff_t)(width * sizeof *inputs), true};
    }
    return kf_poll(job);
}

static void add_pair(kf_schema *schema, kf_column_pair columns, const kf_rows *rows,
                     kf_arena *arena) {
    size_t classes = schema->classes.count, rates = kf_rate_count(classes, KF_MOST_PAIR_RATES);
    kf_pair made = {columns, kf_map_new(rates, MOST_ITEMS)};
    for (size_t k = 0; k < rates; k++)
        for (size_t row = 0; row < rows->count; row++)
            made.centre[k] += kf_rate_of(kf_target(rows, row), classes, k) / (double)rows->count;
    take_pair(schema, &made, arena);
    for (uint32_t i = 0; i <= rates; i++)
        kf_schema_derive(schema, (kf_derived){0, columns.first, KF_PAIR_INPUT, i, columns.second},
                         arena);
}

kf_status kf_learn_pairs(const kf_column_pair *more, size_t count, uint64_t seed, kf_arena *arena,
                         kf_arena *scratch, kf_job *job, const kf_schema **schema, kf_rows *rows) {
    kf_schema *copy;
    KF_TRY(kf_schema_unite(schema, 1, 0, arena, job->error, &copy, NULL));
    for (size_t p = 0; p < count; p++)
        add_pair(copy, more[p], rows, arena);
    KF_TRY(kf_schema_seal(copy, arena, job->error));
    kf_values *feature = KF_NEW(scratch, kf_values, copy->shape.features);
    teaching work = {copy, rows, arena};
    shuffle(&work, seed, scratch);
    KF_TRY(kf_arena_check(scratch, job->error));
    memcpy(feature, rows->feature, rows->features * sizeof *feature);
    for (size_t p = 0; p < copy->pairs; p++) {
        work.pair = &copy->pair[p];
        KF_TRY(teach_pair(&work, scratch, job, feature));
    }
    *schema = copy;
    rows->features = copy->shape.features;
    rows->feature = feature;
    return kf_arena_check(arena, job->error);
}

/* ---- Merging and files ---------------------------------------------------------------------- */

static double moved_cell(uint64_t code, const uint32_t *category, size_t categories) {
    if (code < 2 || code - 2 >= categories)
        return code ? KF_UNSEEN : NAN;
    return category[code - 2];
}

static uint64_t moved_key(const kf_schema *part, const kf_pair *pair, kf_shape_map map,
                          uint64_t key) {
    size_t feature[] = {feature_of(part, pair->columns.first),
                        feature_of(part, pair->columns.second)};
    uint64_t code[] = {key >> KF_PAIR_BITS, key & ((1U << KF_PAIR_BITS) - 1)};
    double cell[2];
    for (size_t i = 0; i < 2; i++)
        cell[i] = moved_cell(code[i], map.category[feature[i]],
                             part->shape.feature[feature[i]].categories);
    return kf_pair_key(cell[0], cell[1]);
}

/* Their sum for one of our rates, about their own centre. That of the first class is the rest. */
static double sum_for(const kf_schema *part, const kf_pair *theirs, const kf_item *item,
                      const uint32_t *class, size_t rate) {
    double rest = 0;
    for (size_t k = 0; k < theirs->items.values; k++) {
        if (part->classes.count == 0 || (k + 1 < part->classes.count && class[k + 1] == rate + 1))
            return item->value[k];
        rest -= item->value[k];
    }
    return class[0] == rate + 1 ? rest : 0;
}

static void absorb_items(kf_pair *ours, const kf_schema *part, const kf_pair *theirs,
                         kf_shape_map map, kf_arena *arena) {
    for (size_t place = 0; place < theirs->items.count; place++) {
        const kf_item *from = kf_map_item(&theirs->items, place);
        kf_item *to = kf_map_edit(&ours->items, moved_key(part, theirs, map, from->key), arena);
        if (!to)
            return;
        to->rank += from->rank;
        for (size_t k = 0; k < ours->items.values; k++)
            to->value[k] += (float)sum_for(part, theirs, from, map.class, k);
    }
}

void kf_absorb_pairs(kf_schema *schema, const kf_schema *part, const uint32_t *column,
                     kf_shape_map map, kf_arena *arena) {
    bool is_first = !map.category;
    for (size_t p = 0; p < part->pairs && !arena->failed; p++) {
        const kf_pair *theirs = &part->pair[p];
        kf_pair like = *theirs;
        like.columns =
            (kf_column_pair){column[theirs->columns.first], column[theirs->columns.second]};
        if (!is_first)
            like.items = kf_map_new(theirs->items.values, MOST_ITEMS);
        kf_pair *ours = take_pair(schema, &like, arena);
        if (ours && !is_first)
            absorb_items(ours, part, theirs, map, arena);
    }
}

void kf_save_pairs(const kf_schema *schema, bool slim, kf_writer *out) {
    kf_write_u32(out, (uint32_t)schema->pairs);
    for (size_t p = 0; p < schema->pairs; p++) {
        const kf_pair *pair = &schema->pair[p];
        kf_write_u32(out, pair->columns.first);
        kf_write_u32(out, pair->columns.second);
        kf_write_u8(out, (uint8_t)pair->items.values);
        kf_write(out, pair->centre, pair->items.values * sizeof *pair->centre);
        kf_map_save(&pair->items, slim ? KF_FEWEST_IN_A_PAIR : 0, out);
    }
}

static bool are_of_kind(const kf_schema *schema, size_t first, size_t second, kf_column_kind kind) {
    return kf_most(first, second) < schema->names.count && schema->field[first].kind == kind &&
           schema->field[second].kind == kind;
}

static void load_pair(kf_reader *in, kf_schema *schema, kf_arena *arena) {
    kf_pair like = {{kf_read_u32(in)}};
    like.columns.second = kf_read_u32(in);
    size_t rates = kf_read_u8(in);
    if (!kf_expect(in, rates <= KF_MOST_PAIR_RATES && !find_pair(schema, like.columns) &&
                           are_of_kind(schema, like.columns.first, like.columns.second,
                                       KF_COLUMN_CATEGORY)))
        return;
    like.items = kf_map_new(rates, MOST_ITEMS);
    for (size_t k = 0; k < rates; k++)
        like.centre[k] = kf_read_f64(in);
    kf_pair *pair = take_pair(schema, &like, arena);
    if (pair)
        kf_map_load(in, &pair->items, arena);
}

void kf_load_pairs(kf_reader *in, kf_schema *schema, kf_arena *arena) {
    for (size_t p = kf_read_count(in, 1); p > 0 && !in->damaged; p--)
        load_pair(in, schema, arena);
    for (size_t i = 0; i < schema->derived_count && !arena->failed; i++) {
        const kf_derived *each = &schema->derived[i];
        if (each->source == KF_GAP)
            kf_expect(in, are_of_kind(schema, each->column, each->other, KF_COLUMN_DATE));
        if (each->source == KF_PAIR_INPUT)
            kf_expect(in, kf_pair_of(schema, each) != NULL);
    }
}
