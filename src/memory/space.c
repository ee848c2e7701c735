#include "memory/space.h"

#include <math.h>

#include "base/sizes.h"

enum { BLOCK = 64 };

/* A wider layer is folded onto the dimensions that there are. */
static kf_place fold(const float *hidden, size_t units) {
    kf_place place = {{0}};
    for (size_t first = 0; first < units; first += KF_DIMENSIONS - 1)
        for (size_t d = 0; d < kf_least(KF_DIMENSIONS - 1, units - first); d++)
            place.at[d] += fabsf(hidden[first + d]) < 1e9F ? hidden[first + d] : 0;
    return place;
}

kf_status kf_place_rows(kf_space space, const double *cells, size_t count, size_t stride,
                        kf_error *error, kf_place *places) {
    const kf_layout *layout = space.layout;
    kf_arena scratch = {0};
    float *positions = KF_NEW(&scratch, float, BLOCK * layout->grid.features);
    float *memory = KF_NEW(&scratch, float, kf_pass_floats(layout, BLOCK, false));
    kf_status status = kf_arena_check(&scratch, error);
    for (size_t first = 0; status == KF_OK && first < count; first += BLOCK) {
        kf_pass pass = kf_pass_in(memory, layout, BLOCK, false);
        size_t rows = kf_least(BLOCK, count - first);
        kf_grid_encode(&layout->grid, cells + first * stride, rows, stride, positions);
        kf_pass_load(&pass, layout, positions, NULL, rows);
        kf_net_sum_inputs(layout, space.weights, &pass, 0);
        for (size_t i = 0; i < rows; i++)
            places[first + i] = fold(pass.hidden[0] + i * layout->width, layout->units);
    }
    kf_arena_free(&scratch);
    return status;
}

kf_status kf_place_clumps(kf_space space, const kf_clumps *clumps, const kf_coordinate *coordinate,
                          kf_error *error, kf_place *places) {
    size_t features = space.layout->grid.features;
    kf_arena scratch = {0};
    double *cells = KF_NEW(&scratch, double, BLOCK *features);
    kf_status status = kf_arena_check(&scratch, error);
    for (size_t first = 0; status == KF_OK && first < clumps->count; first += BLOCK) {
        size_t rows = kf_least(BLOCK, clumps->count - first);
        for (size_t i = 0; i < rows; i++)
            for (size_t j = 0; j < features; j++)
                cells[i * features + j] =
                    kf_trait_value(&coordinate[j], kf_traits_of(clumps, first + i) + j);
        status = kf_place_rows(space, cells, rows, features, error, places + first);
    }
    kf_arena_free(&scratch);
    return status;
}
