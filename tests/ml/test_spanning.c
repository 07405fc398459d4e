#include <math.h>
#include <stdlib.h>

#include "ml/neighbors/spanning.h"
#include "support/points.h"
#include "support/suite.h"

static const neighbor_index *index_of(matrix points)
{
    const neighbor_index *index;
    assert_ok(neighbors_build(points, nullptr, test_arena, &index, &test_error));
    return index;
}

static spanning_tree tree_of(matrix points, const uint32_t *counts, size_t min_samples, team *t)
{
    spanning_tree tree;
    assert_ok(spanning_tree_find(index_of(points), counts, min_samples, t, test_arena, &tree, &test_error));
    return tree;
}

static matrix grid(size_t side)
{
    matrix points = matrix_new(test_arena, side * side, 2);
    float *value = points.values;
    for (size_t x = 0; x < side; x++)
        for (size_t y = 0; y < side; y++) {
            *value++ = (float)x;
            *value++ = (float)y;
        }
    return points;
}

static double distance(matrix points, size_t i, size_t j)
{
    return sqrt(naive_square(matrix_row(points, i), matrix_row(points, j), points.cols));
}

static double reach(matrix points, const float *cores, size_t i, size_t j)
{
    return fmax(distance(points, i, j), fmaxf(cores[i], cores[j]));
}

static double prim_weight(matrix points, const float *cores)
{
    double *gaps = arena_array(test_arena, points.rows, sizeof *gaps), total = 0;
    for (size_t i = 0; i < points.rows; i++)
        gaps[i] = INFINITY;
    for (size_t joined = 1, last = 0; joined < points.rows; joined++) {
        size_t next = 0;
        gaps[last] = -1;
        for (size_t i = 1; i < points.rows; i++) {
            if (gaps[i] < 0)
                continue;
            gaps[i] = fmin(gaps[i], reach(points, cores, last, i));
            if (next == 0 || gaps[i] < gaps[next])
                next = i;
        }
        total += gaps[next];
        last = next;
    }
    return total;
}

static void assert_cores(matrix points, const uint32_t *counts, size_t min_samples, const float *cores)
{
    for (size_t i = 0; i < points.rows; i += 1 + points.rows / 50) {
        size_t inside = 0, within = 0, all = 0;
        for (size_t j = 0; j < points.rows; j++) {
            size_t rows = counts ? counts[j] : 1;
            double apart = distance(points, i, j);
            inside += apart < cores[i] * (1 - 1e-5) ? rows : 0;
            within += apart <= cores[i] * (1 + 1e-5) ? rows : 0;
            all += rows;
        }
        ck_assert(inside < size_min(min_samples, all) && within >= size_min(min_samples, all));
    }
}

static void assert_minimal(matrix points, const uint32_t *counts, size_t min_samples)
{
    spanning_tree tree = tree_of(points, counts, min_samples, nullptr);
    assert_cores(points, counts, min_samples, tree.core_distances);
    ck_assert_uint_eq(tree.edge_count, points.rows - 1);
    size_t *parents = arena_zeroed(test_arena, points.rows + 1, sizeof *parents), wrong = 0;
    double total = 0;
    for (size_t i = 0; i < tree.edge_count; i++) {
        size_t one = tree.from[i] + 1, other = tree.to[i] + 1;
        while (parents[one])
            one = parents[one];
        while (parents[other])
            other = parents[other];
        ck_assert_uint_ne(one, other);
        parents[one] = other;
        double weight = reach(points, tree.core_distances, tree.from[i], tree.to[i]);
        wrong += fabs(tree.weights[i] - weight) > 1e-5 * weight;
        wrong += i > 0 && tree.weights[i] < tree.weights[i - 1];
        total += weight;
    }
    ck_assert_uint_eq(wrong, 0);
    ck_assert_double_le(fabs(total - prim_weight(points, tree.core_distances)), 1e-7 * total);
}

START_TEST(agrees_with_prim_in_any_dimensions)
{
    if (!use_instruction_set(_i))
        return;
    const size_t widths[] = {1, 2, 3, 8, 20, 128}, samples[] = {1, 2, 10, 150};
    for (size_t w = 0; w < 6; w++)
        for (size_t s = 0; s < 4; s++)
            assert_minimal(blob_points(widths[w] > 8 ? 200 : 500, widths[w], 5, 6, w + s), nullptr,
                           samples[s]);
    assert_minimal(blob_points(2500, 2, 12, 10, 7), nullptr, 5);
}
END_TEST

/* Three sheets, as a category makes: further apart than neighbours are, but too near for the tree to part. */
static matrix sheets()
{
    matrix points = blob_points(4000, 2, 1, 1, 3);
    for (size_t row = 0; row < points.rows; row++) {
        matrix_row(points, row)[0] = (float)row + fmodf(matrix_row(points, row)[0], 1);
        matrix_row(points, row)[1] = (float)(row % 3) * 12;
    }
    return points;
}

START_TEST(components_that_lie_through_one_another_are_joined_exactly)
{
    assert_minimal(sheets(), nullptr, 1 + 3 * (size_t)_i);
}
END_TEST

START_TEST(ties_and_counts_on_a_grid)
{
    uint32_t counts[25 * 25];
    for (uint32_t i = 0; i < 25 * 25; i++)
        counts[i] = 1 + i * i % 7;
    for (size_t min_samples = 1; min_samples < 20; min_samples += 4) {
        assert_minimal(grid(25), nullptr, min_samples);
        assert_minimal(grid(25), counts, min_samples);
    }
}
END_TEST

START_TEST(too_few_rows_reach_to_the_farthest)
{
    assert_minimal(grid(1), nullptr, 5);
    assert_minimal(grid(2), (uint32_t[]){1, 2, 1, 3}, 50);
}
END_TEST

START_TEST(distances_too_large_for_a_float_stay_finite)
{
    matrix points = grid(12);
    for (size_t i = 0; i < points.rows * points.cols; i++)
        points.values[i] *= 1e30F;
    for (size_t min_samples = 1; min_samples < 4; min_samples++)
        ck_assert(isfinite(tree_of(points, nullptr, min_samples, nullptr).weights[points.rows - 2]));
}
END_TEST

START_TEST(threads_change_nothing)
{
    matrix points = _i ? grid(120) : blob_points(15000, 3, 9, 8, 1);
    team *t = team_in(test_arena, 4);
    team_stage(t, "spanning", 1);
    spanning_tree alone = tree_of(points, nullptr, 6, nullptr), shared = tree_of(points, nullptr, 6, t);
    ck_assert_mem_eq(alone.from, shared.from, alone.edge_count * sizeof *alone.from);
    ck_assert_mem_eq(alone.to, shared.to, alone.edge_count * sizeof *alone.to);
    const char *stage;
    ck_assert_double_gt(team_progress(t, &stage), 0.99);
}
END_TEST

START_TEST(a_canceled_team_stops_it)
{
    team *t = team_in(test_arena, 2);
    team_cancel(t);
    spanning_tree tree;
    assert_fails(spanning_tree_find(index_of(grid(20)), nullptr, 5, t, test_arena, &tree, &test_error),
                 ERR_CANCELED, "canceled");
}
END_TEST

static err_code span_points(void *context, arena *a, err_info *err)
{
    spanning_tree tree;
    return spanning_tree_find(context, nullptr, 5, nullptr, a, &tree, err);
}

START_TEST(any_allocation_may_fail)
{
    fail_each_allocation(span_points, (void *)index_of(grid(60)));
    fail_each_allocation(span_points, (void *)index_of(sheets()));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, agrees_with_prim_in_any_dimensions, 0, ISA_COUNT);
    tcase_add_loop_test(tests, components_that_lie_through_one_another_are_joined_exactly, 0, 2);
    tcase_add_test(tests, ties_and_counts_on_a_grid);
    tcase_add_test(tests, too_few_rows_reach_to_the_farthest);
    tcase_add_test(tests, distances_too_large_for_a_float_stay_finite);
    tcase_add_loop_test(tests, threads_change_nothing, 0, 2);
    tcase_add_test(tests, a_canceled_team_stops_it);
    tcase_add_test(tests, any_allocation_may_fail);
}
