#include "ml/anomaly/draws.h"

#include <math.h>

#include "ml/kernels/vec.h"

constexpr double FARTHEST = 1e16;

/* Places that are compared at once: enough sums to keep the processor busy, and few enough for the cache. */
enum { STEP = SMALLEST_DRAW };

static void map_band(const yardstick *y, const float *row, size_t first, size_t width, float *out)
{
    double deviations[YARDSTICK_BAND];
    for (size_t i = 0; i < width; i++)
        deviations[i] = yardstick_deviation(y, first + i, row[first + i]);
    for (size_t to = 0; to < width; to += DOUBLE_LANES) {
        dvec sum = {};
        for (size_t i = to; i < width; i++) /* The weights are a lower triangle. */
            sum += deviations[i] * dvec_widen(matrix_row(y->weights, first + i) + to);
        for (size_t lane = 0; lane < size_min(DOUBLE_LANES, width - to); lane++)
            out[first + to + lane] = (float)(fabs(sum[lane]) < FARTHEST ? sum[lane] : FARTHEST);
    }
}

static void map(const yardstick *y, const float *row, float *out)
{
    for (size_t first = 0; first < y->axes.rows; first += YARDSTICK_BAND)
        map_band(y, row, first, size_min(YARDSTICK_BAND, y->axes.rows - first), out);
}

/* For LANES draws, the least squared distance from the row to those at STEP places. */
VEC_INLINE vec nearest_in_step(const row_draws *draws, size_t draw, size_t place, const float *row,
                               size_t cols, uint32_t number)
{
    const float *values = draws->values.values + place * cols * DRAWS + draw;
    vec sums[STEP];
    UNROLLED
    for (size_t i = 0; i < STEP; i++) {
        ivec is_itself = ivec_load(&draws->numbers[place + i][draw]) == ivec_all((int32_t)number);
        sums[i] = (vec)(is_itself & (ivec)vec_all(INFINITY));
    }
    for (size_t col = 0; col < cols; col++) {
        vec value = vec_all(row[col]);
        UNROLLED
        for (size_t i = 0; i < STEP; i++) {
            vec gap = value - vec_load(values + (i * cols + col) * DRAWS);
            sums[i] = vec_fma(gap, gap, sums[i]);
        }
    }
    UNROLLED
    for (size_t i = 1; i < STEP; i++)
        sums[0] = vec_min(sums[0], sums[i]);
    return sums[0];
}

/* Adds to each row's total its distances in LANES draws, at every size. */
static void add_distances(const row_draws *draws, size_t draw, matrix mapped, const uint32_t *numbers,
                          vec *totals)
{
    vec nearest[DRAWS_BATCH];
    for (size_t row = 0; row < mapped.rows; row++)
        nearest[row] = vec_all(INFINITY);
    for (size_t size = SMALLEST_DRAW, place = 0; size <= LARGEST_DRAW; size *= 2) {
        for (; place < size; place += STEP)
            for (size_t row = 0; row < mapped.rows; row++) {
                vec found =
                    nearest_in_step(draws, draw, place, matrix_row(mapped, row), mapped.cols, numbers[row]);
                nearest[row] = vec_min(nearest[row], found);
            }
        for (size_t row = 0; row < mapped.rows; row++)
            totals[row] += vec_sqrt(nearest[row]);
    }
}

static void score(const row_draws *draws, matrix mapped, const uint32_t *numbers, float *scores)
{
    vec totals[DRAWS_BATCH];
    memset(totals, 0, mapped.rows * sizeof *totals);
    for (size_t draw = 0; draw < DRAWS; draw += LANES)
        add_distances(draws, draw, mapped, numbers, totals);
    for (size_t row = 0; row < mapped.rows; row++) {
        float sum = 0;
        for (size_t lane = 0; lane < LANES; lane++)
            sum += totals[row][lane];
        scores[row] = sum / (DRAWS * DRAW_SIZES);
    }
}

const draw_kernels ISA_NAME(draw_kernels) = {map, score};
