/* The metrics against their definitions. */
#include "base/random.h"
#include "ml/cluster/metrics.h"
#include "support/learning.h"

enum { MOST_CLUSTERS = 400, MOST_COLS = 40 };

typedef struct {
    matrix x;
    partition p;
} clustered;

/* Overlapping clusters of uneven size, with noise. */
static clustered random_clusters(size_t rows, size_t cols, size_t count, uint64_t seed)
{
    rng r = rng_new(seed, 0);
    clustered made = {.x = matrix_new(test_arena, rows, cols)};
    int32_t *labels = arena_array(test_arena, rows, sizeof *labels);
    for (size_t row = 0; row < rows; row++) {
        labels[row] = row < count ? (int32_t)row : (int32_t)rng_below(&r, 1 + rng_below(&r, count + 1)) - 1;
        rng center = rng_new(seed, 2 + labels[row]);
        for (size_t j = 0; j < cols; j++)
            matrix_row(made.x, row)[j] = (float)(4 * rng_normal(&center) + rng_normal(&r));
    }
    assert_ok(partition_new(labels, rows, count, nullptr, test_arena, &made.p, &test_error));
    return made;
}

static double distance(const float *a, const float *b, size_t cols)
{
    double square = 0;
    for (size_t j = 0; j < cols; j++)
        square += ((double)a[j] - b[j]) * ((double)a[j] - b[j]);
    return sqrt(square);
}

static double naive_silhouette(clustered c)
{
    double total = 0, rows = 0;
    for (size_t row = 0; row < c.x.rows; row++) {
        int32_t own = c.p.labels[row];
        if (own == CLUSTER_NOISE)
            continue;
        double sums[MOST_CLUSTERS] = {}, sizes[MOST_CLUSTERS] = {}, outside = INFINITY;
        for (size_t other = 0; other < c.x.rows; other++) {
            if (other != row && c.p.labels[other] != CLUSTER_NOISE) {
                sums[c.p.labels[other]] += distance(matrix_row(c.x, row), matrix_row(c.x, other), c.x.cols);
                sizes[c.p.labels[other]]++;
            }
        }
        for (size_t k = 0; k < c.p.count; k++)
            outside = (int32_t)k == own ? outside : fmin(outside, sums[k] / sizes[k]);
        if (sizes[own] > 0)
            total += (outside - sums[own] / sizes[own]) / fmax(outside, sums[own] / sizes[own]);
        rows++;
    }
    return total / rows;
}

typedef struct {
    float mean[MOST_COLS];
    double size, radius, squares;
} group;

/* Of one cluster or, given CLUSTER_NOISE, of all that is not noise. */
static group naive_group(clustered c, int32_t label)
{
    group g = {};
    double sums[MOST_COLS] = {};
    for (int pass = 0; pass < 2; pass++) {
        for (size_t row = 0; row < c.x.rows; row++) {
            if (c.p.labels[row] == CLUSTER_NOISE || (label != CLUSTER_NOISE && c.p.labels[row] != label))
                continue;
            double gap = distance(matrix_row(c.x, row), g.mean, c.x.cols);
            g.size += pass == 0;
            g.radius += pass * gap / g.size;
            g.squares += pass * gap * gap;
            for (size_t j = 0; pass == 0 && j < c.x.cols; j++)
                sums[j] += matrix_row(c.x, row)[j];
        }
        for (size_t j = 0; j < c.x.cols; j++)
            g.mean[j] = (float)(sums[j] / g.size);
    }
    return g;
}

static cluster_spread naive_spread(clustered c)
{
    group all = naive_group(c, CLUSTER_NOISE), *groups = arena_array(test_arena, c.p.count, sizeof *groups);
    double within = 0, likeness = 0, count = (double)c.p.count;
    for (size_t k = 0; k < c.p.count; k++) {
        groups[k] = naive_group(c, (int32_t)k);
        within += groups[k].squares;
    }
    for (const group *g = groups; g < groups + c.p.count; g++) {
        double worst = 0;
        for (const group *h = groups; h < groups + c.p.count; h++)
            if (h != g)
                worst = fmax(worst, (g->radius + h->radius) / distance(g->mean, h->mean, c.x.cols));
        likeness += worst / count;
    }
    double between = all.squares - within;
    return (cluster_spread){within, between / all.squares,
                            between / (count - 1) / (within / (all.size - count)), likeness};
}

static double silhouette_of(clustered c)
{
    double found;
    assert_ok(cluster_silhouette(c.x, &c.p, 3, team_in(test_arena, 2), test_arena, &found, &test_error));
    return found;
}

static cluster_spread spread_of(clustered c)
{
    cluster_spread found;
    assert_ok(cluster_measure_spread(c.x, &c.p, team_in(test_arena, 2), test_arena, &found, &test_error));
    return found;
}

static const struct {
    size_t rows, cols, count;
} shapes[] = {{9, 1, 2}, {200, 3, 5}, {500, 8, 40}, {300, 37, 17}, {70000, 5, 6}};

START_TEST(spread_matches_the_definitions)
{
    clustered c = random_clusters(shapes[_i].rows, shapes[_i].cols, shapes[_i].count, _i);
    cluster_spread found = spread_of(c), expected = naive_spread(c);
    ck_assert_double_eq_tol(found.inertia / expected.inertia, 1, 1e-5);
    ck_assert_double_eq_tol(found.between_ratio / expected.between_ratio, 1, 1e-5);
    ck_assert_double_eq_tol(found.calinski_harabasz / expected.calinski_harabasz, 1, 1e-5);
    ck_assert_double_eq_tol(found.davies_bouldin / expected.davies_bouldin, 1, 1e-4);
    if (c.x.rows <= SILHOUETTE_ROWS)
        ck_assert_double_eq_tol(silhouette_of(c), naive_silhouette(c), 1e-5);
}

START_TEST(a_sampled_silhouette_is_close)
{
    clustered c = random_clusters(4000, 6, _i == 0 ? 4 : MOST_CLUSTERS, 11);
    ck_assert_double_eq_tol(silhouette_of(c), naive_silhouette(c), 0.03);
}

START_TEST(undefined_metrics_are_nan)
{
    clustered one = random_clusters(30, 2, 1, 0), none = random_clusters(30, 2, 0, 0);
    cluster_spread spread = spread_of(one);
    ck_assert(spread.inertia > 0 && spread.between_ratio == 0);
    ck_assert(isnan(spread.calinski_harabasz) && isnan(spread.davies_bouldin) && isnan(silhouette_of(one)));
    ck_assert(isnan(spread_of(none).inertia) && isnan(silhouette_of(none)));
    clustered singles = random_clusters(5, 2, 5, 0);
    ck_assert(isnan(spread_of(singles).calinski_harabasz) && isnan(silhouette_of(singles)));
}

START_TEST(adjusted_rand_matches_counting_pairs)
{
    clustered c = random_clusters(300, 1, 6, _i);
    column *target = column_new(test_arena, "t", COLUMN_INTEGER, c.x.rows);
    int64_t *classes = target->integers;
    rng r = rng_new(_i, 1);
    for (size_t row = 0; row < c.x.rows; row++)
        classes[row] =
            row % 11 == 0 ? MISSING_INTEGER : c.p.labels[row] + (int64_t)rng_below(&r, 1 + 20 * _i);

    double pairs[2][2] = {{0}};
    for (size_t a = 0; a < c.x.rows; a++)
        for (size_t b = 0; b < a; b++)
            if (classes[a] != MISSING_INTEGER && classes[b] != MISSING_INTEGER)
                pairs[c.p.labels[a] == c.p.labels[b]][classes[a] == classes[b]]++;
    double expected = 2 * (pairs[1][1] * pairs[0][0] - pairs[0][1] * pairs[1][0]) /
                      ((pairs[1][1] + pairs[0][1]) * (pairs[0][1] + pairs[0][0]) +
                       (pairs[1][1] + pairs[1][0]) * (pairs[1][0] + pairs[0][0]));
    levels found;
    double index;
    assert_ok(levels_find(target, SIZE_MAX, nullptr, test_arena, &found, &test_error));
    assert_ok(cluster_adjusted_rand(&c.p, &found, test_arena, &index, &test_error));
    ck_assert_double_eq_tol(index, expected, 1e-9);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, spread_matches_the_definitions, 0, COUNT_OF(shapes));
    tcase_add_loop_test(tests, a_sampled_silhouette_is_close, 0, 2);
    tcase_add_test(tests, undefined_metrics_are_nan);
    tcase_add_loop_test(tests, adjusted_rand_matches_counting_pairs, 0, 4);
}
