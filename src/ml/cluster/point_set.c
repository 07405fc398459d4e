#include "ml/cluster/point_set.h"

#include <math.h>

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
        float squares[POINT_BLOCK] = {0};
        for (size_t j = 0; j < set->cols; j++) {
            for (size_t lane = 0; lane < POINT_BLOCK; lane++) {
                float gap = block[j * POINT_BLOCK + lane] - from[j];
                squares[lane] += gap * gap;
            }
        }
        for (size_t lane = 0; lane < POINT_BLOCK; lane++)
            out[b * POINT_BLOCK + lane] = sqrtf(squares[lane]);
    }
    return out;
}
