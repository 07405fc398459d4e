/* The automatic parameters. A sample is clustered at rising values of eps, and the one is taken whose
 * clusters last longest: real groups outlive a wide range of eps, while those of chance merge at every step.
 */
#include <math.h>

#include "base/sort.h"
#include "ml/dbscan/dbscan.h"
#include "ml/neighbors/neighbors.h"

enum { MOST_STEPS = 96, MOST_USUAL_SAMPLES = 20, FEW_COLUMNS = 3 };

/* The sample has about so many values, within these numbers of rows. It bounds the time of the sweep. */
enum { SAMPLE_VALUES = 32768, LEAST_SAMPLE = 2048, GREATEST_SAMPLE = 16384 };

/* The most neighbours that the sweep counts; for more it thins the sample. */
enum { MOST_NEIGHBORS = 64 };

constexpr double EPS_STEP = 1.06;
constexpr double ALIKE = 0.9;   /* Clusters last while merging leaves this share of their information. */
constexpr double SLIGHT = 0.02; /* A cluster with a smaller share of the rows does not divide the data. */
constexpr double NEARLY_ALL = 0.95;

typedef struct {
    double eps;
    arena *arena;
    partition clusters;
    double largest; /* The largest cluster's share of the rows. */
    double information;
    bool divides;
} trial;

/* Every stride-th row along a slanted line, which spreads the sample evenly and ignores the rows' order. */
static err_code draw_sample(matrix x, size_t stride, arena *a, matrix *out, err_info *err)
{
    float *keys = arena_zeroed(a, x.rows, sizeof *keys);
    if (!keys)
        return err_nomem(err);
    for (size_t j = 0; j < x.cols; j++) {
        float slant = (float)(cos((double)j + 1) / (double)x.cols);
        for (size_t row = 0; row < x.rows; row++)
            keys[row] += slant * matrix_row(x, row)[j];
    }
    uint32_t *order = sort_order(keys, x.rows, a);
    if (!order)
        return err_nomem(err);
    size_t count = size_groups(x.rows, stride);
    for (size_t i = 0; i < count; i++)
        order[i] = order[i * stride];
    *out = matrix_take(a, x, order, count);
    return out->values ? ERR_OK : err_nomem(err);
}

/* The eps at which a quarter of the points are core. Where duplicates make that 0, one far below the data's
 * width.
 */
static err_code first_eps(const neighbor_index *index, matrix x, size_t min_samples, team *t, arena *a,
                          double *out, err_info *err)
{
    neighbor_lists near;
    TRY(neighbors_search(index, x, min_samples, t, a, &near, err));
    for (size_t row = 0; row < x.rows; row++)
        near.distances[row] = near.distances[(row + 1) * near.k - 1];
    const uint32_t *order = sort_order(near.distances, x.rows, a);
    if (!order)
        return err_nomem(err);
    const kd_tree *tree = neighbors_tree(index);
    double width = 0, quartile = near.distances[order[x.rows / 4]];
    for (size_t j = 0; j < x.cols; j++)
        width = hypot(width, (double)kd_high(tree, 0)[j] - kd_low(tree, 0)[j]);
    if (quartile > 0)
        *out = fmin(quartile, width);
    else
        *out = width > 0 ? width / pow(EPS_STEP, MOST_STEPS) : 1;
    return ERR_OK;
}

/* One cluster's part of what a row's cluster tells about it: the entropy, with nothing for the noise. */
static double information_in(const partition *p, size_t size)
{
    return size ? (double)size / (double)p->rows * log((double)partition_clustered(p) / (double)size) : 0;
}

/* Some steps of the sweep, a thread for each. */
typedef struct {
    matrix x;
    const kd_tree *tree;
    size_t min_samples;
    trial *trials;
} sweep_round;

static err_code try_eps(void *context, slice s, err_info *err)
{
    const sweep_round *round = context;
    matrix x = round->x;
    trial *out = &round->trials[s.index];
    dbscan_options options = {.eps = out->eps, .min_samples = round->min_samples};
    dbscan_result found;
    TRY(dbscan_fit((fine_matrix){.x = x}, round->tree, options, nullptr, out->arena, &found, err));
    TRY(partition_new(found.labels, x.rows, found.count, nullptr, out->arena, &out->clusters, err));

    double largest = found.count > 0 ? (double)partition_size(&out->clusters, 0) : 0;
    out->largest = largest / (double)x.rows;
    for (size_t cluster = 0; cluster < found.count; cluster++)
        out->information += information_in(&out->clusters, partition_size(&out->clusters, cluster));
    out->divides = found.count > 1 && (double)partition_size(&out->clusters, 1) >= SLIGHT * largest;
    return ERR_OK;
}

/* The share of the lower trial's information that is left when its clusters merge as in the higher one. To
 * grow into the noise changes nothing. `sizes` has room for the higher one's clusters. */
static double share_kept(const trial *lower, const trial *higher, size_t *sizes)
{
    const partition *p = &lower->clusters;
    memset(sizes, 0, higher->clusters.count * sizeof *sizes);
    for (size_t cluster = 0; cluster < p->count; cluster++)
        sizes[higher->clusters.labels[*partition_members(p, cluster)]] += partition_size(p, cluster);
    double kept = 0;
    for (size_t cluster = 0; cluster < higher->clusters.count; cluster++)
        kept += information_in(p, sizes[cluster]);
    return kept / lower->information;
}

/* The information that trial `at` has in common with each step around it over which its clusters last. */
static double measure_life(const trial *trials, size_t count, size_t at, size_t *sizes)
{
    double life = 0;
    for (ptrdiff_t step = -1; step <= 1; step += 2) {
        for (ptrdiff_t i = (ptrdiff_t)at + step; i >= 0 && i < (ptrdiff_t)count && trials[i].divides;
             i += step) {
            const trial *lower = &trials[size_min(at, (size_t)i)], *higher = &trials[size_max(at, (size_t)i)];
            double kept = share_kept(lower, higher, sizes);
            if (kept < ALIKE)
                break;
            life += (kept - ALIKE) * lower->information;
        }
    }
    return life;
}

/* Goes on until one cluster holds nearly all. Trials past that one are dropped, so that the number of threads
 * does not show. */
static err_code sweep(sweep_round round, double eps, team *t, arena *a, size_t *count, err_info *err)
{
    for (*count = 0; *count < MOST_STEPS;) {
        size_t size = size_min(team_size(t), MOST_STEPS - *count);
        for (size_t i = 0; i < size; i++) {
            round.trials[i] = (trial){.eps = eps, .arena = arena_child(a)};
            eps *= EPS_STEP;
        }
        TRY(arena_status(a, err));
        TRY(parallel_try(t, size, 1, try_eps, &round, err));
        for (size_t i = 0; i < size; i++) {
            ++*count;
            if (round.trials[i].largest >= NEARLY_ALL)
                return ERR_OK;
        }
        round.trials += size;
    }
    return ERR_OK;
}

/* The last eps of the sweep is the answer if no division lasts. */
static err_code choose_eps(matrix x, size_t min_samples, team *t, arena *a, double *out, err_info *err)
{
    const neighbor_index *index;
    double eps;
    min_samples = size_min(min_samples, x.rows);
    TRY(neighbors_build(x, t, a, &index, err));
    TRY(first_eps(index, x, size_max(min_samples, 2), t, a, &eps, err));

    trial trials[MOST_STEPS];
    size_t count;
    TRY(sweep((sweep_round){x, neighbors_tree(index), min_samples, trials}, eps, t, a, &count, err));

    size_t *sizes = arena_array(a, x.rows, sizeof *sizes);
    if (!sizes)
        return err_nomem(err);
    *out = trials[count - 1].eps;
    double best = 0;
    for (size_t i = 0; i < count; i++) {
        double life = trials[i].divides ? measure_life(trials, count, i, sizes) : 0;
        if (life > best) {
            best = life;
            *out = trials[i].eps;
        }
    }
    return ERR_OK;
}

/* Twice the columns is the customary count. More rows need more, as the log, or chance makes clusters. */
static size_t usual_min_samples(size_t rows, size_t cols)
{
    size_t usual = size_max(2 * cols, (size_t)ceil(log((double)rows)));
    return size_max(2, size_min(usual, size_min(MOST_USUAL_SAMPLES, rows / 10)));
}

/* How much min_samples grows from the sample to all rows. In many columns, more rows also bridge wider gaps,
 * so there part of the growth goes into a smaller eps instead. */
static size_t growth_of(size_t stride, size_t cols)
{
    return cols <= FEW_COLUMNS ? stride : (size_t)sqrt((double)stride);
}

err_code dbscan_choose(matrix x, team *t, arena *a, dbscan_options *options, err_info *err)
{
    if (!isnan(options->eps)) {
        if (options->min_samples == 0)
            options->min_samples = usual_min_samples(x.rows, x.cols);
        return ERR_OK;
    }
    /* A ball that holds m points of the sample holds about m * stride of all. */
    size_t room = size_max(LEAST_SAMPLE, size_min(SAMPLE_VALUES / x.cols, GREATEST_SAMPLE));
    size_t stride = size_max(size_groups(x.rows, room), size_groups(options->min_samples, MOST_NEIGHBORS));
    size_t usual = usual_min_samples(size_groups(x.rows, stride), x.cols);
    if (options->min_samples == 0)
        options->min_samples = usual * growth_of(stride, x.cols);
    size_t in_sample =
        size_max(size_groups(options->min_samples, stride), size_min(options->min_samples, usual));

    arena *scratch = arena_child(a);
    if (!scratch)
        return err_nomem(err);
    matrix sample = {};
    TRY(draw_sample(x, stride, scratch, &sample, err));
    TRY(choose_eps(sample, in_sample, t, scratch, &options->eps, err));
    arena_free(scratch);

    /* Where min_samples is too few to thin, the ball shrinks to hold that many at the same density.
     */
    options->eps *= pow((double)options->min_samples / (double)(in_sample * stride), 1 / (double)x.cols);
    return ERR_OK;
}
