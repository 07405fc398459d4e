#include "ml/cluster/point_set.h"

err_code point_set_init(point_set *set, matrix x, const uint32_t *rows, size_t count, const team *t, arena *a,
                        err_info *err)
{
    *set = (point_set){.block_count = size_groups(count, POINT_BLOCK), .cols = x.cols};
    size_t padded = set->block_count * POINT_BLOCK;
    set->blocks = arena_zeroed(a, padded * x.cols, sizeof *set->blocks);
    set->distances = arena_array(a, padded * POINT_QUERIES * team_size(t), sizeof *set->distances);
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

matrix point_set_distances(const point_set *set, matrix from, slice s)
{
    size_t padded = set->block_count * POINT_BLOCK;
    matrix out = {set->distances + s.worker * POINT_QUERIES * padded, POINT_QUERIES, padded};
    const float *queries[POINT_QUERIES];
    for (size_t i = 0; i < POINT_QUERIES; i++)
        queries[i] = matrix_row(from, size_min(s.begin + i, s.end - 1));
    ISA_PICK(point_set_kernels)->measure(set, queries, out);
    return out;
}
