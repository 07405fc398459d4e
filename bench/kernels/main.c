/* Prints, as Markdown, the rate of the three hottest kernels on one core, for each instruction set.
 * A step is one multiplication and one addition. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/instant.h"
#include "base/random.h"
#include "ml/kmeans/kernels.h"
#include "ml/ml.h"
#include "ml/neighbors/neighbors.h"
#include "ml/supervised/blocks.h"
#include "peak.h"

/* Noise of this width leaves the tree nothing to prune, so every pair of points is measured. */
enum { POINTS = 8192, COLUMNS = 128, CENTERS = 256, NEIGHBORS = 10, VARIABLES = 20, REPEATS = 5 };

static void require(bool holds)
{
    if (!holds) {
        (void)fputs("Out of memory.\n", stderr);
        abort();
    }
}

static double run_peak([[maybe_unused]] matrix points, [[maybe_unused]] arena *a)
{
    return ISA_PICK(peak_kernels)->multiply_add();
}

static double run_nearest_center(matrix points, arena *a)
{
    float *tile = arena_array(a, tile_floats(COLUMNS), sizeof *tile);
    float *distances = arena_array(a, POINTS, sizeof *distances);
    uint32_t *labels = arena_array(a, POINTS, sizeof *labels);
    require(tile && distances && labels);
    selection rows = select_range(points, 0, POINTS), centers = select_range(points, 0, CENTERS);
    ISA_PICK(kmeans_kernels)->find_nearest(rows, centers, tile, labels, distances);
    return (double)POINTS * CENTERS * COLUMNS;
}

static double run_neighbors(matrix points, arena *a)
{
    const neighbor_index *index;
    neighbor_lists lists;
    err_info err;
    require(neighbors_build(points, nullptr, a, &index, &err) == ERR_OK);
    require(neighbors_search(index, points, NEIGHBORS, nullptr, a, &lists, &err) == ERR_OK);
    return (double)POINTS * POINTS * COLUMNS;
}

static double run_cross_products(matrix points, arena *a)
{
    enum { ROUNDS = 100000 };
    size_t count = (size_t)VARIABLES * BLOCK_ROWS;
    double *blocks = arena_array(a, count, sizeof *blocks), sums[VARIABLES] = {};
    require(blocks != nullptr);
    for (size_t i = 0; i < count; i++)
        blocks[i] = points.values[i];
    const block_kernels *kernels = ISA_PICK(block_kernels);
    for (size_t round = 0; round < ROUNDS; round++)
        kernels->cross(blocks, blocks, VARIABLES, BLOCK_ROWS, sums);
    return (double)ROUNDS * (double)count;
}

typedef struct {
    const char *name;
    double (*run)(matrix points, arena *a); /* Gives the number of steps. */
    size_t number_size;                     /* A vector holds half as many doubles as floats. */
} kernel;

static const kernel kernels[] = {
    {"peak: floats in registers", run_peak, sizeof(float)},
    {"nearest of 256 centres, 128 columns", run_nearest_center, sizeof(float)},
    {"10 nearest neighbours, 128 columns", run_neighbors, sizeof(float)},
    {"cross products of 20 columns, in doubles", run_cross_products, sizeof(double)},
};

static double best_rate(const kernel *k, matrix points, arena *a)
{
    double best = 0;
    for (size_t i = 0; i < REPEATS; i++) {
        double start = monotonic_seconds(), steps = k->run(points, a);
        best = fmax(best, steps / (monotonic_seconds() - start));
    }
    return best;
}

static void print_row(const char *set, matrix points, arena *a)
{
    double peak = best_rate(&kernels[0], points, a);
    printf("| %s | %.1f |", set, peak / 1e9);
    for (size_t i = 1; i < COUNT_OF(kernels); i++) {
        double rate = best_rate(&kernels[i], points, a);
        double share = rate / peak * (double)kernels[i].number_size / sizeof(float);
        printf(" %.1f (%.0f%%) |", rate / 1e9, 100 * share);
    }
    printf("\n");
}

static void print_headings()
{
    printf("| billion steps a second |");
    for (size_t i = 0; i < COUNT_OF(kernels); i++)
        printf(" %s |", kernels[i].name);
    printf("\n| --- |");
    for (size_t i = 0; i < COUNT_OF(kernels); i++)
        printf(" --- |");
    printf("\n");
}

int main()
{
    arena *a = arena_new();
    require(a != nullptr);
    matrix points = matrix_new(a, POINTS, COLUMNS);
    require(points.values != nullptr);
    rng random = rng_new(1, 0);
    for (size_t i = 0; i < points.rows * points.cols; i++)
        points.values[i] = (float)rng_normal(&random);

    print_headings();
    static const char *const sets[] = {"avx512", "avx2", "base"};
    for (size_t i = 0; i < COUNT_OF(sets); i++) {
        const char *chosen;
        err_info err;
        if (ml_choose_instruction_set(sets[i], &chosen, &err) == ERR_OK)
            print_row(chosen, points, a);
    }
    arena_free(a);
    return 0;
}
