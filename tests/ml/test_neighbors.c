#include <math.h>
#include <stdlib.h>

#include "base/random.h"
#include "ml/neighbors/distinct.h"
#include "ml/neighbors/neighbors.h"
#include "support/points.h"
#include "support/suite.h"

static const neighbor_index *index_of(matrix points, team *t)
{
    const neighbor_index *index;
    assert_ok(neighbors_build(points, t, test_arena, &index, &test_error));
    return index;
}

static neighbor_lists searched(const neighbor_index *index, matrix queries, size_t k, team *t)
{
    neighbor_lists lists;
    assert_ok(neighbors_search(index, queries, k, t, test_arena, &lists, &test_error));
    return lists;
}

static neighbor_lists of_points(const neighbor_index *index, size_t k, team *t)
{
    neighbor_lists lists;
    assert_ok(neighbors_of_points(index, k, t, test_arena, &lists, &test_error));
    return lists;
}

/* Whole numbers below `levels`, whose distances are exact and often tied. */
static matrix grid_points(size_t rows, size_t cols, size_t levels, uint64_t seed)
{
    matrix m = matrix_new(test_arena, rows, cols);
    rng random = rng_new(seed, 0);
    for (size_t i = 0; i < rows * cols; i++)
        m.values[i] = (float)rng_below(&random, levels);
    return m;
}

typedef struct {
    double square;
    size_t row;
} ranked;

static int by_distance(const void *one, const void *other)
{
    const ranked *a = one, *b = other;
    if (a->square != b->square)
        return a->square < b->square ? -1 : 1;
    return a->row < b->row ? -1 : 1;
}

/* With no tolerance, the rows must be the reference's too. About 40 of the queries are checked. */
static void assert_nearest(matrix points, matrix queries, neighbor_lists got, double tolerance)
{
    ranked *all = arena_array(test_arena, points.rows, sizeof *all);
    for (size_t query = 0; query < queries.rows; query += 1 + queries.rows / 40) {
        const float *from = matrix_row(queries, query);
        size_t count = 0, wrong = 0;
        for (size_t row = 0; row < points.rows; row++)
            if (points.values != queries.values || row != query)
                all[count++] = (ranked){naive_square(from, matrix_row(points, row), points.cols), row};
        qsort(all, count, sizeof *all, by_distance);
        for (size_t i = 0; i < got.k; i++) {
            size_t row = got.rows[query * got.k + i];
            double square = naive_square(from, matrix_row(points, row), points.cols);
            wrong += fabs(square - all[i].square) > tolerance * square;
            wrong += fabs(got.distances[query * got.k + i] - sqrt(square)) > 1e-5 * sqrt(square);
            wrong += tolerance == 0 && row != all[i].row;
        }
        ck_assert_msg(wrong == 0, "query %zu of %zu x %zu, k = %zu", query, points.rows, points.cols, got.k);
    }
}

static void assert_engine_agrees(matrix points, matrix queries, size_t k, double tolerance)
{
    const neighbor_index *index = index_of(points, nullptr);
    neighbor_lists found = searched(index, queries, k, nullptr), own = of_points(index, k, nullptr);
    ck_assert_uint_eq(found.k, size_min(k, points.rows));
    ck_assert_uint_eq(own.k, size_min(k, points.rows - 1));
    assert_nearest(points, queries, found, tolerance);
    assert_nearest(points, points, own, tolerance);
}

START_TEST(agrees_with_a_scan_in_any_dimensions)
{
    if (!use_instruction_set((instruction_set)_i))
        return;
    static const size_t widths[] = {1, 2, 3, 8, 17, 33, 200};
    for (size_t i = 0; i < COUNT_OF(widths); i++)
        assert_engine_agrees(blob_points(700 + i, widths[i], 5, 3, i), blob_points(90, widths[i], 7, 3, 50),
                             1 + 5 * i, 1e-5);
}
END_TEST

START_TEST(ties_go_to_the_lowest_row)
{
    if (!use_instruction_set((instruction_set)_i))
        return;
    static const size_t counts[] = {1, 2, 63, 64, 65, 129, 900}, depths[] = {1, 8, 70, 1000};
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        for (size_t j = 0; j < COUNT_OF(depths); j++)
            assert_engine_agrees(grid_points(counts[i], 1 + j, 1 + (i + j) % 4, i),
                                 grid_points(70, 1 + j, 6, 99), depths[j], 0);
}
END_TEST

START_TEST(tight_clusters_far_from_the_origin_stay_exact)
{
    if (!use_instruction_set((instruction_set)_i))
        return;
    matrix points = grid_points(600, 20, 8, 1), queries = grid_points(100, 20, 8, 2);
    for (size_t i = 0; i < points.rows * points.cols; i++)
        points.values[i] = points.values[i] / 4 + (i / points.cols % 2 ? 1e6F : -1e6F);
    for (size_t i = 0; i < queries.rows * queries.cols; i++)
        queries.values[i] = queries.values[i] / 4 + 1e6F;
    assert_engine_agrees(points, queries, 10, 0);
}
END_TEST

START_TEST(distances_too_large_for_a_float_still_give_real_rows)
{
    matrix points = grid_points(100, 2, 5, 1), query = matrix_new(test_arena, 1, 2);
    query.values[0] = query.values[1] = 1e30F;
    neighbor_lists found = searched(index_of(points, nullptr), query, 100, nullptr);
    for (size_t i = 0; i < found.k; i++)
        ck_assert_uint_eq(found.rows[i], i);
}
END_TEST

START_TEST(one_query_a_batch_and_the_points_agree_bit_for_bit)
{
    if (!use_instruction_set((instruction_set)_i))
        return;
    const size_t k = 12;
    matrix points = blob_points(1500, 11, 4, 2, 3);
    const neighbor_index *index = index_of(points, nullptr);
    neighbor_lists batch = searched(index, points, k + 1, nullptr), own = of_points(index, k, nullptr);
    for (size_t row = 0; row < points.rows; row += 7) {
        neighbor_lists one = searched(index, neighbors_point(index, row, test_arena), k + 1, nullptr);
        ck_assert_uint_eq(one.rows[0], row);
        ck_assert_mem_eq(one.rows, batch.rows + row * (k + 1), (k + 1) * sizeof *one.rows);
        ck_assert_mem_eq(one.distances, batch.distances + row * (k + 1), (k + 1) * sizeof(float));
        ck_assert_mem_eq(one.rows + 1, own.rows + row * k, k * sizeof *one.rows);
        ck_assert_mem_eq(one.distances + 1, own.distances + row * k, k * sizeof(float));
    }
}
END_TEST

START_TEST(threads_change_nothing)
{
    matrix points = blob_points(20000, 3, 6, 3, 4), queries = blob_points(5000, 3, 6, 3, 5);
    team *t = team_in(test_arena, 3);
    const neighbor_index *alone = index_of(points, nullptr), *shared = index_of(points, t);
    size_t row_bytes = points.rows * sizeof(uint32_t);
    ck_assert(memcmp(neighbors_tree(alone)->rows, neighbors_tree(shared)->rows, row_bytes) == 0);
    ck_assert(memcmp(of_points(alone, 4, nullptr).rows, of_points(shared, 4, t).rows, 4 * row_bytes) == 0);
    neighbor_lists found = searched(shared, queries, 4, t);
    ck_assert(memcmp(searched(alone, queries, 4, nullptr).rows, found.rows, row_bytes) == 0);
    assert_nearest(points, queries, found, 1e-5);
}
END_TEST

/* Asserts what the tree's header promises of a subtree, and gives its depth. */
static size_t checked_depth(const kd_tree *tree, matrix points, size_t number)
{
    const kd_node *node = &tree->nodes[number];
    size_t wrong = 0, lowest_row = KD_NO_ROW;
    for (size_t place = node->begin; place < node->end; place++) {
        size_t row = tree->rows[place];
        lowest_row = size_min(lowest_row, row);
        wrong += tree->places[row] != place;
        for (size_t j = 0; j < points.cols; j++) {
            float value = matrix_row(points, row)[j];
            wrong += kd_values(tree, place)[j * KD_BLOCK] != value;
            wrong += value < kd_low(tree, number)[j] || value > kd_high(tree, number)[j];
        }
    }
    ck_assert(wrong == 0 && lowest_row == node->lowest_row && node->begin % KD_LEAF == 0);
    if (!node->right)
        return 1;
    ck_assert(kd_high(tree, number + 1)[node->axis] <= node->split);
    ck_assert(kd_low(tree, node->right)[node->axis] >= node->split);
    return 1 + size_max(checked_depth(tree, points, number + 1), checked_depth(tree, points, node->right));
}

START_TEST(the_tree_is_balanced_whatever_the_duplicates)
{
    if (!use_instruction_set((instruction_set)_i))
        return;
    for (size_t levels = 1; levels < 2000; levels *= 12) {
        matrix points = grid_points(KD_LEAF * 256 - 5, 2, levels, levels);
        ck_assert_uint_eq(checked_depth(neighbors_tree(index_of(points, nullptr)), points, 0), 9);
    }
}
END_TEST

START_TEST(equal_rows_collapse_in_order_of_appearance)
{
    matrix x = grid_points(3000, _i ? 70 : 3, 4, 1);
    for (size_t row = 100; row < x.rows; row++)
        memcpy(matrix_row(x, row), matrix_row(x, row % 100), (x.cols - 1) * sizeof(float));
    for (size_t i = 0; i < x.rows * x.cols; i += 7)
        x.values[i] = x.values[i] == 0 ? -0.0F : x.values[i];
    distinct_rows found;
    assert_ok(distinct_find(x, team_in(test_arena, 2), test_arena, &found, &test_error));

    size_t seen = 0;
    for (size_t row = 0; row < x.rows; row++) {
        size_t point = 0;
        while (point < seen && naive_square(matrix_row(x, row), matrix_row(found.points, point), x.cols) > 0)
            point++;
        ck_assert(found.of_row[row] == point &&
                  naive_square(matrix_row(x, row), matrix_row(found.points, point), x.cols) == 0);
        seen += point == seen;
        found.counts[point]--;
    }
    ck_assert_uint_eq(found.points.rows, seen);
    for (size_t point = 0; point < seen; point++)
        ck_assert_uint_eq(found.counts[point], 0);
}
END_TEST

START_TEST(rows_that_all_differ_are_not_copied)
{
    matrix x = blob_points(500, 4, 2, 1, 1);
    distinct_rows found;
    assert_ok(distinct_find(x, nullptr, test_arena, &found, &test_error));
    ck_assert_ptr_eq(found.points.values, x.values);
}
END_TEST

START_TEST(a_canceled_team_stops_every_step)
{
    matrix points = blob_points(500, 4, 2, 1, 1);
    const neighbor_index *index = index_of(points, nullptr), *unbuilt;
    neighbor_lists lists;
    distinct_rows rows;
    team *t = team_in(test_arena, 2);
    team_cancel(t);
    assert_fails(distinct_find(points, t, test_arena, &rows, &test_error), ERR_CANCELED, "canceled");
    assert_fails(neighbors_build(points, t, test_arena, &unbuilt, &test_error), ERR_CANCELED, "canceled");
    assert_fails(neighbors_of_points(index, 3, t, test_arena, &lists, &test_error), ERR_CANCELED, "canceled");
    assert_fails(neighbors_search(index, points, 3, t, test_arena, &lists, &test_error), ERR_CANCELED,
                 "canceled");
}
END_TEST

static err_code use_everything(void *context, arena *a, err_info *err)
{
    const matrix *x = context;
    distinct_rows rows;
    const neighbor_index *index;
    neighbor_lists lists;
    TRY(distinct_find(*x, nullptr, a, &rows, err));
    TRY(neighbors_build(rows.points, nullptr, a, &index, err));
    TRY(neighbors_of_points(index, 3, nullptr, a, &lists, err));
    return neighbors_search(index, *x, 3, nullptr, a, &lists, err);
}

START_TEST(any_allocation_may_fail)
{
    matrix x = grid_points(5000, 2, 200, 1);
    fail_each_allocation(use_everything, &x);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, agrees_with_a_scan_in_any_dimensions, 0, ISA_COUNT);
    tcase_add_loop_test(tests, ties_go_to_the_lowest_row, 0, ISA_COUNT);
    tcase_add_loop_test(tests, tight_clusters_far_from_the_origin_stay_exact, 0, ISA_COUNT);
    tcase_add_test(tests, distances_too_large_for_a_float_still_give_real_rows);
    tcase_add_loop_test(tests, one_query_a_batch_and_the_points_agree_bit_for_bit, 0, ISA_COUNT);
    tcase_add_test(tests, threads_change_nothing);
    tcase_add_loop_test(tests, the_tree_is_balanced_whatever_the_duplicates, 0, ISA_COUNT);
    tcase_add_loop_test(tests, equal_rows_collapse_in_order_of_appearance, 0, 2);
    tcase_add_test(tests, rows_that_all_differ_are_not_copied);
    tcase_add_test(tests, a_canceled_team_stops_every_step);
    tcase_add_test(tests, any_allocation_may_fail);
}
