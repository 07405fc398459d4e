/* The algorithm `hdbscan`, from a table to its answers. */
#include <stdlib.h>

#include "support/learning.h"

/* A power of two, so that centring whole numbers rounds nothing and ties stay ties. */
enum { ROWS = 128 };

static trained train(const char *params, const table *data)
{
    return train_model(
        arena_printf(test_arena, "{'algorithm':'hdbscan','params':{%s},'scale':'none'}", params), data);
}

static const int64_t *labels_of(trained m)
{
    return model_column(m, "rows", "cluster")->integers;
}

static const float *probabilities_of(trained m)
{
    return model_column(m, "rows", "probability")->floats;
}

/* Three overlapping blobs on a grid. The coarser it is, the more ties and duplicates there are. */
static table *grid_blobs(double steps, uint64_t seed)
{
    table *data = blob_table(ROWS, 2, 1, seed);
    for (size_t row = 0; row < ROWS; row++) {
        double *x = &data->columns[0]->numbers[row], *y = &data->columns[1]->numbers[row];
        *x = round((*x + 4 * (double)(row % 3)) * steps);
        *y = round(*y * steps);
    }
    return data;
}

/* The reference works from the top down on every pair of rows, with no spanning tree. */
typedef struct {
    double reach[ROWS][ROWS];
    double least_level;
    size_t min_cluster_size;
    int labels[ROWS], next_label;
    double left_at[ROWS], probabilities[ROWS];
} reference;

typedef struct {
    size_t rows[ROWS], count;
} row_set;

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void measure_reach(reference *r, const table *data, size_t min_samples)
{
    const double *x = data->columns[0]->numbers, *y = data->columns[1]->numbers;
    double cores[ROWS], sorted[ROWS];
    for (size_t i = 0; i < ROWS; i++) {
        for (size_t j = 0; j < ROWS; j++)
            sorted[j] = r->reach[i][j] = sqrt(pow(x[i] - x[j], 2) + pow(y[i] - y[j], 2));
        qsort(sorted, ROWS, sizeof *sorted, ascending);
        cores[i] = sorted[min_samples - 1];
    }
    r->least_level = INFINITY;
    for (size_t i = 0; i < ROWS; i++)
        for (size_t j = 0; j < ROWS; j++) {
            r->reach[i][j] = fmax(r->reach[i][j], fmax(cores[i], cores[j]));
            if (r->reach[i][j] > 0)
                r->least_level = fmin(r->least_level, r->reach[i][j] / 2);
        }
    /* From here on, it is the level at which two rows become connected. */
    for (size_t via = 0; via < ROWS; via++)
        for (size_t i = 0; i < ROWS; i++)
            for (size_t j = 0; j < ROWS; j++)
                r->reach[i][j] = fmin(r->reach[i][j], fmax(r->reach[i][via], r->reach[via][j]));
}

/* Cuts the set at its highest level, and gives the number of pieces that are large enough. */
static size_t cut(reference *r, row_set set, double *level, row_set *pieces)
{
    double highest = 0;
    for (size_t i = 0; i < set.count; i++)
        highest = fmax(highest, r->reach[set.rows[0]][set.rows[i]]);
    *level = fmax(highest, r->least_level);
    size_t found = 0;
    for (size_t i = 0; i < set.count; i++) {
        row_set piece = {.count = 0};
        for (size_t j = 0; j < set.count; j++)
            if (r->reach[set.rows[i]][set.rows[j]] < highest)
                piece.rows[piece.count++] = set.rows[j];
        if (piece.count >= r->min_cluster_size && piece.rows[0] == set.rows[i])
            pieces[found++] = piece;
        r->left_at[set.rows[i]] = *level;
    }
    return found;
}

/* Labels the best clusters within a set that split off at `born`, and gives their stability. */
static double choose(reference *r, row_set set, double born) /* NOLINT(misc-no-recursion) */
{
    row_set *pieces = arena_array(test_arena, ROWS / r->min_cluster_size, sizeof *pieces);
    double level, own = 0, below = 0;
    size_t found = cut(r, set, &level, pieces);
    while (found == 1)
        found = cut(r, pieces[0], &level, pieces);
    for (size_t i = 0; i < set.count; i++)
        own += 1 / r->left_at[set.rows[i]] - 1 / born;
    for (size_t i = 0; i < found; i++)
        below += choose(r, pieces[i], level);
    if (isinf(born) || own < below)
        return below;
    r->next_label++;
    for (size_t i = 0; i < set.count; i++) {
        r->labels[set.rows[i]] = r->next_label;
        r->probabilities[set.rows[i]] = fmin(level / r->left_at[set.rows[i]], 1);
    }
    return own;
}

START_TEST(it_agrees_with_a_naive_reference)
{
    static const double steps[] = {100, 5, 1};
    const table *data = grid_blobs(steps[_i % 3], (uint64_t)_i);
    size_t min_samples = 1 + (size_t)_i % 5;
    reference *r = arena_zeroed(test_arena, 1, sizeof *r);
    r->min_cluster_size = 3 + (size_t)_i % 7;
    row_set all = {.count = ROWS};
    for (size_t row = 0; row < ROWS; row++)
        all.rows[row] = row;
    measure_reach(r, data, min_samples);
    choose(r, all, INFINITY);

    trained m = train(arena_printf(test_arena, "'min_cluster_size':%zu,'min_samples':%zu",
                                   r->min_cluster_size, min_samples),
                      data);
    const int64_t *labels = labels_of(m);
    size_t differing = 0;
    for (size_t i = 0; i < ROWS; i++) {
        ck_assert_int_eq(labels[i] < 0, r->labels[i] == 0);
        ck_assert_double_eq_tol(probabilities_of(m)[i], r->probabilities[i], 1e-4);
        for (size_t j = 0; j < i; j++)
            differing += (labels[i] == labels[j]) != (r->labels[i] == r->labels[j]);
    }
    ck_assert_uint_eq(differing, 0);
}

START_TEST(row_order_does_not_matter_and_predict_repeats_the_fit)
{
    table *data = grid_blobs(3, (uint64_t)_i), *reversed = grid_blobs(3, (uint64_t)_i);
    for (size_t j = 0; j < 2; j++)
        for (size_t row = 0; row < ROWS; row++)
            reversed->columns[j]->numbers[row] = data->columns[j]->numbers[ROWS - 1 - row];
    trained m = train("'min_cluster_size':4", data), other = train("'min_cluster_size':4", reversed);
    const table *answers = predictions(m, data);
    ck_assert(model_metric(m, "clusters") >= 2);
    for (size_t row = 0; row < ROWS; row++) {
        ck_assert_int_eq(labels_of(m)[row], labels_of(other)[ROWS - 1 - row]);
        ck_assert_float_eq(probabilities_of(m)[row], probabilities_of(other)[ROWS - 1 - row]);
        ck_assert_int_eq(labels_of(m)[row], table_find(answers, "cluster")->integers[row]);
        ck_assert_float_eq(probabilities_of(m)[row], table_find(answers, "probability")->floats[row]);
    }
}

START_TEST(piles_of_equal_rows_are_clusters)
{
    size_t copies = _i == 0 ? 12 : 30000;
    table *data = blob_table(2 * copies + 1, 2, 1, 0);
    for (size_t j = 0; j < 2; j++)
        for (size_t row = 0; row < data->rows; row++)
            data->columns[j]->numbers[row] = row == 2 * copies ? 30 : 8 * (double)(row % 2);
    trained m = train(_i == 0 ? "'min_cluster_size':5" : "", data);
    ck_assert(model_metric(m, "clusters") == 2 && model_metric(m, "noise") == 1);
    ck_assert(probabilities_of(m)[0] == 1 && probabilities_of(m)[2 * copies] == 0);
}

START_TEST(a_new_row_joins_a_cluster_or_is_noise)
{
    trained m = train("'min_cluster_size':3", typed_table("x\n0\n1\n2\n3\n20\n21\n22\n23"));
    assert_holds(report_text(m, "params"), "'min_samples':3");
    const table *answers = predictions(m, typed_table("x\n1.5\n26\n60"));
    ck_assert_str_eq(rows_text(answers, 0, 1), "{'cluster':0,'probability':1}");
    ck_assert_str_eq(rows_text(answers, 1, 1), "{'cluster':1,'probability':0.5}");
    ck_assert_str_eq(rows_text(answers, 2, 1), "{'cluster':-1,'probability':0}");
}

START_TEST(parameters_are_chosen_and_reported)
{
    trained m = train("", blob_table(900, 3, 4, 1));
    assert_holds(report_text(m, "params"), "'min_cluster_size':30,'min_samples':7");
    ck_assert(model_metric(m, "clusters") == 4);
}

START_TEST(too_few_rows_are_noise_with_a_warning)
{
    const table *data = typed_table("x\n1\n2\n4");
    trained m = train("'min_samples':9", data);
    assert_holds(report_text(m, "warnings"), "lowered from 9 to 3");
    assert_holds(report_text(m, "warnings"), "Nearly all rows are noise");
    ck_assert_int_eq(table_find(predictions(m, data), "cluster")->integers[0], -1);
}

START_TEST(other_metrics_group_what_euclidean_parts)
{
    static const char *const metrics[] = {"cosine", "haversine"};
    static const char *const tables[] = {
        "a,b\n1,0.01\n10,0.2\n100,3\n0.01,1\n0.2,10\n3,100",
        "lat,lon\n10,179.99\n10,-179.99\n10.01,180\n10,170\n10,170.02\n10.01,170.01",
    };
    const char *job = arena_printf(
        test_arena, "{'algorithm':'hdbscan','params':{'min_cluster_size':3,'metric':'%s'}}", metrics[_i]);
    const int64_t *labels = labels_of(train_model(job, typed_table(tables[_i])));
    for (size_t row = 0; row < 6; row++)
        ck_assert_int_eq(labels[row], row < 3 ? labels[0] : 1 - labels[0]);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, it_agrees_with_a_naive_reference, 0, 21);
    tcase_add_loop_test(tests, row_order_does_not_matter_and_predict_repeats_the_fit, 0, 4);
    tcase_add_loop_test(tests, piles_of_equal_rows_are_clusters, 0, 2);
    tcase_add_test(tests, a_new_row_joins_a_cluster_or_is_noise);
    tcase_add_test(tests, parameters_are_chosen_and_reported);
    tcase_add_test(tests, too_few_rows_are_noise_with_a_warning);
    tcase_add_loop_test(tests, other_metrics_group_what_euclidean_parts, 0, 2);
}
