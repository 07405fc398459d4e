/* The sparse assignment, against trying every pairing. */
#include "base/random.h"
#include "ml/lineage/assignment.h"
#include "support/suite.h"

enum { MOST = 7 };

/* Goes through the rows, keeping the best total for each set of columns. A weight of 0 is not allowed. */
static int64_t best_total(int64_t weights[MOST][MOST])
{
    int64_t best[1U << MOST] = {};
    for (size_t row = 0; row < MOST; row++) {
        for (size_t set = COUNT_OF(best) - 1; set > 0; set--) {
            for (size_t col = 0; col < MOST; col++) {
                int64_t total = best[set & ~(1U << col)] + weights[row][col];
                if ((set >> col & 1) && total > best[set])
                    best[set] = total;
            }
        }
    }
    return best[COUNT_OF(best) - 1];
}

static int64_t solved_total(assignment *problem, int64_t weights[MOST][MOST])
{
    size_t cols[MOST];
    for (size_t row = 0; row < MOST; row++)
        cols[row] = NOT_FOUND;
    assert_ok(assignment_solve(problem, nullptr, test_arena, cols, &test_error));
    bool taken[MOST] = {};
    int64_t total = 0;
    for (size_t row = 0; row < MOST; row++) {
        if (cols[row] == NOT_FOUND)
            continue;
        ck_assert(cols[row] < MOST && !taken[cols[row]] && weights[row][cols[row]] > 0);
        taken[cols[row]] = true;
        total += weights[row][cols[row]];
    }
    return total;
}

START_TEST(no_other_pairing_weighs_more)
{
    rng r = rng_new(1, 0);
    for (size_t round = 0; round < 3000; round++) {
        int64_t weights[MOST][MOST] = {};
        assignment problem = {.rows = rng_below(&r, MOST + 1)};
        problem.cols = rng_below(&r, MOST + 1);
        double density = rng_uniform(&r);
        for (size_t col = 0; col < problem.cols; col++) {
            for (size_t row = 0; row < problem.rows; row++) {
                if (rng_uniform(&r) > density)
                    continue;
                weights[row][col] = 1 + (int64_t)rng_below(&r, round % 2 ? 3 : 1000);
                assignment_allow(&problem, (pairing){row, col, weights[row][col]}, test_arena);
            }
        }
        ck_assert_int_eq(solved_total(&problem, weights), best_total(weights));
    }
}

START_TEST(the_last_row_can_displace_all_others)
{
    enum { ROWS = 20000 };
    assignment problem = {.rows = ROWS, .cols = ROWS};
    for (size_t row = 0; row < ROWS; row++) {
        assignment_allow(&problem, (pairing){row, row, 100000}, test_arena);
        if (row + 1 < ROWS)
            assignment_allow(&problem, (pairing){row, row + 1, 100001}, test_arena);
    }
    size_t *cols = arena_zeroed(test_arena, ROWS, sizeof *cols);
    assert_ok(assignment_solve(&problem, nullptr, test_arena, cols, &test_error));
    for (size_t row = 0; row < ROWS; row++)
        if (cols[row] != row)
            ck_abort_msg("row %zu has column %zu", row, cols[row]);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, no_other_pairing_weighs_more);
    tcase_add_test(tests, the_last_row_can_displace_all_others);
}
