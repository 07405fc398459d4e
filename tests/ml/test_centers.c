#include <math.h>

#include "ml/kmeans/kmeans.h"
#include "ml/ml.h"
#include "support/points.h"
#include "support/suite.h"

enum { ROWS = 150 };

typedef struct {
    uint32_t labels[ROWS];
    float distances[ROWS];
} answers;

/* Assigns the rows as a batch, and checks that each alone gets the same bits. */
static answers assign(matrix centers, matrix x)
{
    const center_set *set = centers_prepare(test_arena, centers);
    answers batch = {}, alone = {};
    assert_ok(centers_assign(set, x, nullptr, test_arena, batch.labels, batch.distances, &test_error));
    for (size_t row = 0; row < x.rows; row++)
        assert_ok(centers_assign(set, (matrix){matrix_row(x, row), 1, x.cols}, nullptr, test_arena,
                                 &alone.labels[row], &alone.distances[row], &test_error));
    ck_assert_mem_eq(&batch, &alone, sizeof batch);
    return batch;
}

static void check_against_naive(matrix centers, matrix x)
{
    answers found = assign(centers, x);
    for (size_t row = 0; row < x.rows; row++) {
        double least = INFINITY;
        for (size_t c = 0; c < centers.rows; c++)
            least = fmin(least, naive_square(matrix_row(x, row), matrix_row(centers, c), x.cols));
        double own = naive_square(matrix_row(x, row), matrix_row(centers, found.labels[row]), x.cols);
        ck_assert(own <= least * (1 + 1e-5) && fabs(found.distances[row] - sqrt(own)) <= 1e-5 * sqrt(own));
    }
}

START_TEST(finds_the_nearest_at_every_shape)
{
    static const size_t widths[] = {1, 2, 3, 5, 8, 9, 16, 17, 40, 131}, counts[] = {1, 3, 4, 64, 67};
    if (!use_instruction_set(_i))
        return;
    for (size_t w = 0; w < COUNT_OF(widths); w++)
        for (size_t c = 0; c < COUNT_OF(counts); c++)
            check_against_naive(blob_points(counts[c], widths[w], 1, 0, c),
                                blob_points(ROWS - w, widths[w], 1, 0, 99));
}

START_TEST(does_not_cancel_far_from_the_origin)
{
    if (!use_instruction_set(_i))
        return;
    matrix centers = matrix_new(test_arena, 3, 1), x = matrix_new(test_arena, ROWS, 1);
    memcpy(centers.values, (float[]){1e6f, 1e6f + 1, 1e6f + 3}, 3 * sizeof(float));
    for (size_t row = 0; row < ROWS; row++)
        x.values[row] = 1e6f + 2.75f;
    answers found = assign(centers, x);
    ck_assert_uint_eq(found.labels[ROWS - 1], 2);
    ck_assert_float_eq(found.distances[ROWS - 1], 0.25f);
}

START_TEST(gives_a_tie_to_the_lowest_centre)
{
    if (!use_instruction_set(_i))
        return;
    matrix centers = matrix_new(test_arena, 70, 1), x = matrix_new(test_arena, 69, 1);
    for (size_t c = 0; c < centers.rows; c++)
        centers.values[c] = -2 * (float)c;
    for (size_t row = 0; row < x.rows; row++)
        x.values[row] = -2 * (float)row - 1;
    answers found = assign(centers, x);
    for (size_t row = 0; row < x.rows; row++)
        ck_assert_uint_eq(found.labels[row], row);
}

START_TEST(chooses_an_instruction_set)
{
    instruction_set unasked = isa_current();
    const char *chosen;
    assert_ok(ml_choose_instruction_set("base", &chosen, &test_error));
    ck_assert_str_eq(chosen, "base");
    ck_assert_int_eq(isa_current(), ISA_BASE);
    assert_fails(ml_choose_instruction_set("avx", &chosen, &test_error), ERR_INVALID, "avx2");
    assert_ok(ml_choose_instruction_set(nullptr, &chosen, &test_error));
    ck_assert_int_eq(isa_current(), unasked);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, finds_the_nearest_at_every_shape, 0, ISA_COUNT);
    tcase_add_loop_test(tests, does_not_cancel_far_from_the_origin, 0, ISA_COUNT);
    tcase_add_loop_test(tests, gives_a_tie_to_the_lowest_centre, 0, ISA_COUNT);
    tcase_add_test(tests, chooses_an_instruction_set);
}
