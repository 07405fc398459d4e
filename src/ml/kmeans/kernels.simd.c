/* Distances by direct differences. Each lane holds a point and the other side is broadcast, so nothing is
 * summed across lanes. Expanding into norms and a dot product would save the subtraction, but it cancels
 * for tight clusters far from the origin, and processors with separate adders subtract alongside for free.
 * find_nearest takes rows x centres x columns steps. */
#include "ml/kmeans/kernels.h"

#include <float.h>
#include <math.h>

#include "ml/kernels/vec.h"

/* A block of TILE_VECS x BLOCK_CENTERS running sums fills half of the registers. */
enum { TILE_VECS = VEC_BYTES == 64 ? 4 : 2, TILE_ROWS = TILE_VECS * LANES, BLOCK_CENTERS = 4 };

/* Sums keep this many parts on every instruction set, so that they round alike. */
enum { SUM_PARTS = 16 };

/* Past its end, a selection repeats its last row, which fills a partial tile or block harmlessly. */
VEC_INLINE size_t selected(const selection *s, size_t i)
{
    size_t within = size_min(i, s->count - 1);
    return s->picks ? s->picks[within] : within;
}

/* Turns LANES rows into one vector in each of `width` columns of the tile. */
VEC_INLINE void transpose_columns(const float *const *rows, size_t first, size_t width, float *tile)
{
    vec square[LANES];
    UNROLLED
    for (size_t i = 0; i < LANES; i++)
        square[i] = vec_load(rows[i] + first);
    vec_transpose(square);
    UNROLLED
    for (size_t i = 0; i < width; i++)
        vec_store(tile + (first + i) * TILE_ROWS, square[i]);
}

/* Given a constant width, the compiler drops the shuffles that only the other columns need. */
VEC_INLINE void transpose_rows(const float *const *rows, size_t cols, float *tile)
{
    for (size_t col = 0; col < cols; col += LANES) {
        if (cols - col <= LANES / 4)
            transpose_columns(rows, col, LANES / 4, tile);
        else if (cols - col <= LANES / 2)
            transpose_columns(rows, col, LANES / 2, tile);
        else
            transpose_columns(rows, col, LANES, tile);
    }
}

static void fill_tile(const selection *rows, size_t first, float *tile)
{
    const float *starts[TILE_ROWS];
    if (!rows->picks && first + TILE_ROWS <= rows->count) {
        UNROLLED
        for (size_t i = 0; i < TILE_ROWS; i++)
            starts[i] = matrix_row(rows->from, first + i);
    } else {
        for (size_t i = 0; i < TILE_ROWS; i++)
            starts[i] = matrix_row(rows->from, selected(rows, first + i));
    }
    for (size_t i = 0; i < TILE_ROWS; i += LANES)
        transpose_rows(starts + i, rows->from.cols, tile + i);
}

VEC_INLINE vec add_square(vec sum, vec difference)
{
    return vec_fma(difference, difference, sum);
}

typedef struct {
    vec distances[TILE_VECS];
    ivec labels[TILE_VECS];
} tile_nearest;

VEC_INLINE void try_block(const float *tile, const selection *centers, size_t first, tile_nearest *best)
{
    const float *block[BLOCK_CENTERS];
    vec sums[BLOCK_CENTERS][TILE_VECS];
    UNROLLED
    for (size_t c = 0; c < BLOCK_CENTERS; c++) {
        block[c] = matrix_row(centers->from, selected(centers, first + c));
        UNROLLED
        for (size_t v = 0; v < TILE_VECS; v++)
            sums[c][v] = vec_all(0);
    }
    for (size_t col = 0; col < centers->from.cols; col++) {
        UNROLLED
        for (size_t c = 0; c < BLOCK_CENTERS; c++) {
            UNROLLED
            for (size_t v = 0; v < TILE_VECS; v++)
                sums[c][v] =
                    add_square(sums[c][v], vec_load(tile + col * TILE_ROWS + v * LANES) - block[c][col]);
        }
    }
    UNROLLED
    for (size_t c = 0; c < BLOCK_CENTERS; c++) {
        ivec label = ivec_all((int32_t)selected(centers, first + c));
        UNROLLED
        for (size_t v = 0; v < TILE_VECS; v++) {
            best->labels[v] = ivec_if_less(sums[c][v], best->distances[v], label, best->labels[v]);
            best->distances[v] = vec_min(sums[c][v], best->distances[v]);
        }
    }
}

static tile_nearest search_tile(const float *tile, selection centers)
{
    tile_nearest best;
    UNROLLED
    for (size_t v = 0; v < TILE_VECS; v++) {
        best.distances[v] = vec_all(FLT_MAX);
        best.labels[v] = ivec_all((int32_t)selected(&centers, 0));
    }
    for (size_t first = 0; first < centers.count; first += BLOCK_CENTERS)
        try_block(tile, &centers, first, &best);
    return best;
}

VEC_INLINE void store_nearest(const tile_nearest *best, size_t count, uint32_t *labels, float *distances)
{
    memcpy(labels, best->labels, count * sizeof *labels);
    memcpy(distances, best->distances, count * sizeof *distances);
}

/* The processor's own prefetching pauses while a tile is searched. */
VEC_INLINE void prefetch_tile(const selection *rows, size_t first)
{
    enum { LINE_FLOATS = 16, MOST_FLOATS = 1024 };
    if (rows->picks || first + TILE_ROWS > rows->count)
        return;
    for (size_t i = 0; i < size_min(TILE_ROWS * rows->from.cols, MOST_FLOATS); i += LINE_FLOATS)
        __builtin_prefetch(matrix_row(rows->from, first) + i);
}

static void find_nearest(selection rows, selection centers, float *tile, uint32_t *labels, float *distances)
{
    for (size_t first = 0; first < rows.count; first += TILE_ROWS) {
        fill_tile(&rows, first, tile);
        prefetch_tile(&rows, first + TILE_ROWS);
        tile_nearest best = search_tile(tile, centers);
        if (first + TILE_ROWS <= rows.count) /* A constant size makes these plain stores. */
            store_nearest(&best, TILE_ROWS, labels + first, distances + first);
        else
            store_nearest(&best, rows.count - first, labels + first, distances + first);
    }
}

static void measure_tile(const float *point, const point_columns *others, size_t first, float *distances)
{
    vec sums[TILE_POINTS / LANES];
    UNROLLED
    for (size_t v = 0; v < COUNT_OF(sums); v++)
        sums[v] = vec_all(0);
    for (size_t col = 0; col < others->cols; col++) {
        const float *values = others->values + col * others->stride + first;
        UNROLLED
        for (size_t v = 0; v < COUNT_OF(sums); v++)
            sums[v] = add_square(sums[v], point[col] - vec_load(values + v * LANES));
    }
    UNROLLED
    for (size_t v = 0; v < COUNT_OF(sums); v++)
        vec_store(distances + v * LANES, sums[v]);
}

/* What it reads past the row's end goes into the padding of the sums. */
VEC_INLINE void add_row(const float *row, size_t cols, double weight, size_t cluster, cluster_totals totals)
{
    double *sum = totals.sums + cluster * totals.stride;
    for (size_t col = 0; col < cols; col += DOUBLE_LANES)
        dvec_store(sum + col, dvec_load(sum + col) + dvec_widen(row + col) * weight);
    totals.weights[cluster] += weight;
}

/* Lists those of up to TILE_POINTS rows whose labels differ, as bits. */
VEC_INLINE uint64_t differing(const uint32_t *a, const uint32_t *b, size_t count)
{
    uint64_t bits = 0;
    size_t i = 0;
    for (; i + LANES <= count; i += LANES)
        bits |= (uint64_t)ivec_unequal_bits(ivec_load(a + i), ivec_load(b + i)) << i;
    for (; i < count; i++)
        bits |= (uint64_t)(a[i] != b[i]) << i;
    return bits;
}

static void recount(matrix x, const float *weights, const uint32_t *labels, const cluster_totals *into)
{
    cluster_totals totals = *into;
    for (size_t first = 0; first < x.rows; first += TILE_POINTS) {
        size_t count = size_min(TILE_POINTS, x.rows - first);
        for (uint64_t bits = differing(labels + first, totals.labels + first, count); bits;
             bits &= bits - 1) {
            size_t row = first + (size_t)__builtin_ctzll(bits);
            uint32_t from = totals.labels[row], to = labels[row];
            double weight = weights ? weights[row] : 1;
            if (from != NO_CLUSTER) {
                add_row(matrix_row(x, row), x.cols, -weight, from, totals);
                totals.sizes[from]--;
            }
            add_row(matrix_row(x, row), x.cols, weight, to, totals);
            totals.sizes[to]++;
            totals.labels[row] = to;
        }
    }
}

static double sum(const float *values, const float *weights, size_t count, float cap)
{
    dvec parts[SUM_PARTS / DOUBLE_LANES] = {};
    size_t i = 0;
    for (; i + SUM_PARTS <= count; i += SUM_PARTS) {
        float capped[SUM_PARTS];
        UNROLLED
        for (size_t j = 0; j < SUM_PARTS; j += LANES)
            vec_store(capped + j, vec_min(vec_load(values + i + j), vec_all(cap)));
        UNROLLED
        for (size_t p = 0; p < COUNT_OF(parts); p++) {
            dvec part = dvec_widen(capped + p * DOUBLE_LANES);
            parts[p] += weights ? part * dvec_widen(weights + i + p * DOUBLE_LANES) : part;
        }
    }
    double total = 0;
    UNROLLED
    for (size_t p = 0; p < SUM_PARTS; p++)
        total += parts[p / DOUBLE_LANES][p % DOUBLE_LANES];
    for (; i < count; i++)
        total += (double)(values[i] < cap ? values[i] : cap) * (weights ? weights[i] : 1);
    return total;
}

static void take_roots(float *values, size_t count)
{
    size_t i = 0;
    for (; i + LANES <= count; i += LANES)
        for (size_t lane = 0; lane < LANES; lane++) /* The compiler makes one instruction of this. */
            values[i + lane] = sqrtf(values[i + lane]);
    for (; i < count; i++)
        values[i] = sqrtf(values[i]);
}

const kmeans_kernels ISA_NAME(kmeans_kernels) = {find_nearest, measure_tile, recount, sum, take_roots};
