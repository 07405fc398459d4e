#include "ml/cluster/point_set.h"

#include <math.h>

#include "ml/cluster/quad.h"

enum { BLOCK_QUADS = POINT_BLOCK / QUAD_LANES };

err_code point_set_init(point_set *set, matrix x, const uint32_t *rows, size_t count, const team *t, arena *a,
                        err_info *err)
{
    *set = (point_set){.block_count = size_groups(count, POINT_BLOCK), .cols = x.cols};
    size_t padded = set->block_count * POINT_BLOCK;
    set->blocks = arena_zeroed(a, padded * x.cols, sizeof *set->blocks);
    set->distances = arena_array(a, padded * team_size(t), sizeof *set->distances);
    if (!set->blocks || !set->distances)
        return err_nomem(err);
    for (size_t i = 0; i < count; i++) {
        const float *point = matrix_row(x, rows ? rows[i] : i);
        float *lane = set->blocks + (i - i % POINT_BLOCK) * x.cols + i % POINT_BLOCK;
        for (size_t j = 0; j < x.cols; j++)
            lane[j * POINT_BLOCK] = point[j];
    }
    return ERR_OK;
}

const float *point_set_distances(const point_set *set, const float *from, size_t worker)
{
    float *out = set->distances + worker * set->block_count * POINT_BLOCK;
    for (size_t b = 0; b < set->block_count; b++) {
        const float *block = set->blocks + b * POINT_BLOCK * set->cols;
        quad squares[BLOCK_QUADS] = {0};
        for (size_t j = 0; j < set->cols; j++) {
#pragma GCC unroll 4
            for (size_t q = 0; q < BLOCK_QUADS; q++)
                squares[q] += quad_square(quad_load(block + j * POINT_BLOCK + q * QUAD_LANES) - from[j]);
        }
        memcpy(out + b * POINT_BLOCK, squares, sizeof squares);
    }
    for (size_t i = 0; i < set->block_count * POINT_BLOCK; i++)
        out[i] = sqrtf(out[i]);
    return out;
}
