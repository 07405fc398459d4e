/* The isolation forest, against a plain reading of its stored trees. */
#include "ml/anomaly/forest.h"
#include "support/learning.h"
#include "support/points.h"

#include <math.h>

typedef struct {
    ml_draft draft;
    int64_t *features;
    float *values;
    size_t rows;
    const uint32_t *samples;
} grown;

static grown grow(matrix x, size_t trees, size_t sample_size, team *t)
{
    grown g = {.draft = draft_new(test_arena, "iforest")};
    assert_ok(forest_grow(x, (forest_options){trees, sample_size, 7}, t, test_arena, &g.draft, &g.samples,
                          &test_error));
    const table *stored = artifact_find(&g.draft.artifact, FOREST_TABLE);
    g.features = table_find(stored, "feature")->integers;
    g.values = table_find(stored, "value")->floats;
    g.rows = stored->rows;
    return g;
}

static size_t after_subtree(const grown *g, size_t node)
{
    return g->features[node] == FOREST_LEAF ? node + 1 : after_subtree(g, after_subtree(g, node + 1));
}

static size_t naive_leaf(const grown *g, size_t node, const float *row, double *steps)
{
    while (g->features[node] != FOREST_LEAF) {
        node = row[g->features[node]] <= g->values[node] ? node + 1 : after_subtree(g, node + 1);
        ++*steps;
    }
    return node;
}

static double naive_c(double n)
{
    return n == 1 ? 0 : n == 2 ? 1 : 2 * (log(n - 1) + 0.5772156649) - 2 * (n - 1) / n;
}

static double naive_steps(const grown *g, const float *row)
{
    double steps = 0;
    for (size_t root = 0; root < g->rows; root = after_subtree(g, root)) {
        size_t leaf = naive_leaf(g, root, row, &steps);
        steps += naive_c(g->values[leaf]);
    }
    return steps;
}

START_TEST(paths_match_a_naive_walk)
{
    if (!use_instruction_set(_i))
        return;
    static const size_t shapes[][4] = {/* Rows, columns, trees and sample size. */
                                       {1, 1, 3, 1},    {25, 2, 5, 2},     {1100, 17, 35, 256},
                                       {257, 1, 9, 99}, {300, 70, 4, 300}, {8200, 3, 1, FOREST_MAX_SAMPLE}};
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        matrix x = blob_points(shapes[i][0], shapes[i][1], 3, 4, i);
        grown g = grow(x, shapes[i][2], shapes[i][3], nullptr);
        if (g.features[0] != FOREST_LEAF)
            matrix_row(x, 0)[g.features[0]] = g.values[0]; /* Right on a threshold. */
        forest f;
        int32_t *sums = arena_array(test_arena, x.rows, sizeof *sums);
        assert_ok(forest_open(&g.draft.artifact, x.cols, test_arena, &f, &test_error));
        assert_ok(forest_sum_paths(&f, x, team_in(test_arena, 2), test_arena, sums, &test_error));
        size_t wrong = 0;
        for (size_t row = 0; row < x.rows; row++) {
            wrong += fabs((double)sums[row] / PATH_UNIT - naive_steps(&g, matrix_row(x, row))) > 1e-3;
            wrong += sums[row] != forest_walk(&f, 0, f.trees, matrix_row(x, row));
        }
        ck_assert_msg(wrong == 0, "shape %zu has %zu wrong sums", i, wrong);
    }
}

START_TEST(leaves_count_their_sample_at_any_thread_count)
{
    matrix x = blob_points(500, 3, 2, 4, 1);
    for (size_t row = 0; row < x.rows; row++) {
        matrix_row(x, row)[0] = 5;
        matrix_row(x, row)[1] = row % 2 ? 1 : nextafterf(1, 2);
    }
    grown g = grow(x, 20, 64, nullptr), threaded = grow(x, 20, 64, team_in(test_arena, 3));
    ck_assert_uint_eq(g.rows, threaded.rows);
    ck_assert_mem_eq(g.values, threaded.values, g.rows * sizeof *g.values);

    float *reached = arena_zeroed(test_arena, g.rows, sizeof *reached);
    double steps = 0;
    for (size_t tree = 0, root = 0; tree < 20; tree++, root = after_subtree(&g, root))
        for (size_t i = 0; i < 64; i++)
            reached[naive_leaf(&g, root, matrix_row(x, g.samples[tree * 64 + i]), &steps)]++;
    for (size_t node = 0; node < g.rows; node++) {
        ck_assert_int_ne(g.features[node], 0);
        ck_assert(g.features[node] != FOREST_LEAF || (reached[node] > 0 && reached[node] == g.values[node]));
    }
}

/* The nodes are lines of feature and value, for rows of two columns. */
static err_code open_nodes(const char *nodes)
{
    const table *given = typed_table(arena_printf(test_arena, "feature:i,value\n%s", nodes));
    ml_draft draft = draft_new(test_arena, "iforest");
    table *stored = draft_add_table(&draft, FOREST_TABLE, given->rows);
    column *features = table_add(stored, "feature", COLUMN_INTEGER);
    column *values = table_add(stored, "value", COLUMN_FLOAT);
    for (size_t row = 0; row < given->rows; row++) {
        features->integers[row] = table_find(given, "feature")->integers[row];
        values->floats[row] = (float)table_find(given, "value")->numbers[row];
    }
    forest f;
    return forest_open(&draft.artifact, 2, test_arena, &f, &test_error);
}

static const char *repeated(const char *text, size_t times, const char *ending)
{
    return times == 0 ? ending : arena_printf(test_arena, "%s%s", text, repeated(text, times - 1, ending));
}

START_TEST(damaged_trees_are_refused)
{
    assert_ok(open_nodes("1,0.5\n-1,1\n-1,2\n-1,3"));
    assert_ok(open_nodes(repeated("0,1\n-1,1\n", FOREST_MAX_DEPTH, "-1,1")));
    const char *damaged[] = {
        "",
        "1,0.5\n-1,1",
        "-1,2\n1,0.5",
        "2,0.5\n-1,1\n-1,2",
        "-2,0.5\n-1,1\n-1,2",
        "1,\n-1,1\n-1,2",
        "1,0.5\n-1,0\n-1,2",
        "-1,1.5",
        "-1,1e30",
        "1,0.5\n-1,8000\n-1,8000",
        "-1,2\n-1,3",
        repeated("0,1\n-1,1\n", FOREST_MAX_DEPTH + 1, "-1,1"),
        repeated("-1,2\n", FOREST_MAX_TREES, "-1,2"),
    };
    for (size_t i = 0; i < COUNT_OF(damaged); i++)
        ck_assert_msg(open_nodes(damaged[i]) == ERR_CORRUPT, "case %zu opened", i);
}

START_TEST(alike_rows_score_a_half_and_far_ones_more)
{
    trained m = train_model("{'algorithm':'iforest','scale':'none'}", typed_table("x\n0\n0\n0\n0\n0\n0"));
    ck_assert_float_eq(model_column(m, "rows", "score")->floats[0], 0.5F);

    m = train_model("{'algorithm':'iforest'}", blob_table(2000, 2, 1, 1));
    const column *scores = table_find(predictions(m, typed_table("x0,x1\n1000,1000")), "score");
    ck_assert(scores->floats[0] > 0.7 && scores->floats[0] < 1);
}

/* A tree that was grown on the far row isolates it at once. The others have nothing to split. */
START_TEST(a_training_row_is_scored_by_the_trees_that_lack_it)
{
    const table *data = typed_table(arena_printf(test_arena, "x\n%s", repeated("1\n", 99, "50")));
    trained m = train_model("{'algorithm':'iforest'}", data);
    ck_assert_float_eq(model_column(m, "rows", "score")->floats[99], 0.5F);
    ck_assert_float_gt(table_find(predictions(m, data), "score")->floats[99], 0.6F);
    assert_holds(report_text(m, "params"), "'sample_size':50");
}

START_TEST(the_smallest_forests_give_scores)
{
    for (size_t rows = 2; rows < 6; rows++) {
        trained m = train_model("{'algorithm':'iforest','params':{'trees':1}}", blob_table(rows, 2, 1, 1));
        for (size_t row = 0; row < rows; row++) {
            float score = model_column(m, "rows", "score")->floats[row];
            ck_assert(score > 0 && score <= 1);
        }
    }
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, paths_match_a_naive_walk, 0, ISA_COUNT);
    tcase_add_test(tests, leaves_count_their_sample_at_any_thread_count);
    tcase_add_test(tests, damaged_trees_are_refused);
    tcase_add_test(tests, alike_rows_score_a_half_and_far_ones_more);
    tcase_add_test(tests, a_training_row_is_scored_by_the_trees_that_lack_it);
    tcase_add_test(tests, the_smallest_forests_give_scores);
}
