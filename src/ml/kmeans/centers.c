/* The nearest centre of new rows, in centres x columns steps a row. A batch puts its rows in the vector
 * lanes; a few rows would leave those empty, so they put the centres there. */
#include <float.h>
#include <math.h>

#include "ml/kmeans/kernels.h"
#include "ml/kmeans/kmeans.h"

enum { FEW_ROWS = 12, SLICE_ROWS = 1024 };

struct center_set {
    const kmeans_kernels *kernels;
    matrix by_row;
    point_columns by_column;
};

point_columns point_columns_new(arena *a, matrix points)
{
    size_t stride = size_groups(points.rows, TILE_POINTS) * TILE_POINTS;
    float *values = arena_zeroed(a, stride * points.cols, sizeof *values);
    for (size_t col = 0; values && col < points.cols; col++)
        for (size_t row = 0; row < points.rows; row++)
            values[col * stride + row] = matrix_row(points, row)[col];
    return (point_columns){values, points.rows, points.cols, stride};
}

center_set *centers_prepare(arena *a, matrix centers)
{
    center_set set = {ISA_PICK(kmeans_kernels), centers, point_columns_new(a, centers)};
    return set.by_column.values ? arena_copy(a, &set, 1, sizeof set) : nullptr;
}

static void assign_one(const center_set *centers, const float *row, uint32_t *label, float *distance)
{
    size_t count = centers->by_column.count, nearest = 0;
    float least = FLT_MAX;
    for (size_t first = 0; first < count; first += TILE_POINTS) {
        float squares[TILE_POINTS];
        centers->kernels->measure_tile(row, &centers->by_column, first, squares);
        for (size_t i = 0; i < size_min(TILE_POINTS, count - first); i++) {
            nearest = squares[i] < least ? first + i : nearest;
            least = squares[i] < least ? squares[i] : least;
        }
    }
    *label = (uint32_t)nearest;
    *distance = sqrtf(least);
}

typedef struct {
    const center_set *centers;
    matrix x;
    float *tiles;
    uint32_t *labels;
    float *distances;
} batch;

static void assign_slice(void *context, slice s)
{
    const batch *b = context;
    matrix centers = b->centers->by_row;
    b->centers->kernels->find_nearest(
        select_range(b->x, s.begin, s.end), select_range(centers, 0, centers.rows),
        b->tiles + s.worker * tile_floats(b->x.cols), b->labels + s.begin, b->distances + s.begin);
    b->centers->kernels->take_roots(b->distances + s.begin, s.end - s.begin);
}

err_code centers_assign(const center_set *centers, matrix x, team *t, arena *scratch, uint32_t *labels,
                        float *distances, err_info *err)
{
    if (x.rows <= FEW_ROWS) {
        for (size_t row = 0; row < x.rows; row++)
            assign_one(centers, matrix_row(x, row), &labels[row], &distances[row]);
        return ERR_OK;
    }
    float *tiles = arena_array(scratch, team_size(t) * tile_floats(x.cols), sizeof *tiles);
    if (!tiles)
        return err_nomem(err);
    return parallel_for(t, x.rows, SLICE_ROWS, assign_slice, &(batch){centers, x, tiles, labels, distances},
                        err);
}
