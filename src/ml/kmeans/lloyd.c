/* Lloyd's algorithm, doing only the work that the last changes call for. A row whose centre stood still can
 * leave it only for one that moved, so it is compared with those alone; and only rows that change cluster
 * touch the totals. Both short cuts are exact. A pass takes at most rows x centres x columns steps, and the
 * state is 12 bytes a row. */
#include "ml/kmeans/lloyd.h"

#include <float.h>
#include <math.h>

/* Few rows are cut finer, or a second thread would get none. */
enum { SLICE_ROWS = 1024, FINE_SLICE_ROWS = 256, FEW_ROWS = 4 * SLICE_ROWS };

/* Loading a row, and choosing among its distances, cost about as much as this many centres and columns. */
enum { OVERHEAD_CENTERS = 8, OVERHEAD_COLS = 4 };

/* A pass with less work ends before a second thread could help. */
constexpr double SHARED_WORK = 4e5;

/* Scaling a point whose squared length is this near to 1 would only round it anew. */
constexpr double UNIT_TOLERANCE = 1e-6;

static size_t slice_rows(size_t rows)
{
    return rows <= FEW_ROWS ? FINE_SLICE_ROWS : SLICE_ROWS;
}

err_code lloyd_init(kmeans_run *run, weighted_rows rows, size_t capacity, arena *a, lloyd *out, err_info *err)
{
    matrix x = rows.x;
    size_t stride = size_groups(x.cols, MATRIX_PADDING) * MATRIX_PADDING;
    *out = (lloyd){
        .run = run,
        .arena = a,
        .rows = rows,
        .centers = matrix_new(a, capacity, x.cols),
        .moved = arena_zeroed(a, capacity, sizeof(bool)),
        .labels = arena_zeroed(a, x.rows, sizeof(uint32_t)),
        .distances = arena_array(a, x.rows, sizeof(float)),
        .totals.sums = arena_zeroed(a, capacity * stride, sizeof(double)),
        .totals.stride = stride,
        .totals.weights = arena_zeroed(a, capacity, sizeof(double)),
        .totals.sizes = arena_zeroed(a, capacity, sizeof(size_t)),
        .totals.labels = arena_array(a, x.rows, sizeof(uint32_t)),
        .moved_list = arena_array(a, capacity, sizeof(uint32_t)),
        .tiles = arena_array(a, team_size(run->team) * tile_floats(x.cols), sizeof(float)),
        .point = arena_array(a, x.cols, sizeof(float)),
        .slice_inertias = arena_array(a, size_groups(x.rows, slice_rows(x.rows)), sizeof(double)),
    };
    TRY(arena_status(a, err));
    out->centers.rows = 0;
    memset(out->totals.labels, 0xff, x.rows * sizeof(uint32_t)); /* NO_CLUSTER. */
    return ERR_OK;
}

static void scale_to_unit(float *point, size_t cols)
{
    double square = 0;
    for (size_t col = 0; col < cols; col++)
        square += (double)point[col] * point[col];
    if (square == 0 || fabs(square - 1) < UNIT_TOLERANCE)
        return;
    double scale = 1 / sqrt(square);
    for (size_t col = 0; col < cols; col++)
        point[col] = (float)(point[col] * scale);
}

void lloyd_place(lloyd *l, size_t center, const float *point)
{
    float *place = matrix_row(l->centers, center);
    size_t bytes = l->centers.cols * sizeof *place;
    if (!l->moved[center] && memcmp(place, point, bytes) == 0)
        return;
    memmove(place, point, bytes);
    l->moved[center] = true;
}

void lloyd_add(lloyd *l, const float *point)
{
    size_t center = l->centers.rows++;
    l->moved[center] = true;
    lloyd_place(l, center, point);
}

void lloyd_remove(lloyd *l, size_t center)
{
    size_t last = --l->centers.rows;
    l->moved[center] = l->moved[last] = true;
    lloyd_place(l, center, matrix_row(l->centers, last));
}

void lloyd_restore(lloyd *l, matrix centers)
{
    while (l->centers.rows > centers.rows)
        lloyd_remove(l, l->centers.rows - 1);
    for (size_t c = 0; c < l->centers.rows; c++)
        lloyd_place(l, c, matrix_row(centers, c));
    while (l->centers.rows < centers.rows)
        lloyd_add(l, matrix_row(centers, l->centers.rows));
}

typedef struct {
    lloyd *state;
    selection all, moved;
    bool from_scratch; /* So many centres moved that sorting the rows out would not pay. */
} pass;

/* Finds the nearest of `centers` for the picked rows. A row takes it if it is nearer than its own. */
static void offer_centers(lloyd *l, selection rows, selection centers, float *tile)
{
    uint32_t labels[SLICE_ROWS];
    float distances[SLICE_ROWS];
    l->run->kernels->find_nearest(rows, centers, tile, labels, distances);
    for (size_t i = 0; i < rows.count; i++) {
        size_t row = rows.picks[i];
        if (distances[i] < l->distances[row] ||
            (distances[i] == l->distances[row] && labels[i] < l->labels[row])) {
            l->labels[row] = labels[i];
            l->distances[row] = distances[i];
        }
    }
}

static void reassign_rows(const pass *p, slice s, float *tile)
{
    lloyd *l = p->state;
    uint32_t loose[SLICE_ROWS], anchored[SLICE_ROWS];
    size_t loose_count = 0, anchored_count = 0;
    for (size_t row = s.begin; row < s.end; row++) {
        bool is_loose = l->moved[l->labels[row]];
        loose[loose_count] = anchored[anchored_count] = (uint32_t)row;
        loose_count += is_loose;
        anchored_count += !is_loose;
    }
    for (size_t i = 0; i < loose_count; i++)
        l->distances[loose[i]] = INFINITY;
    offer_centers(l, (selection){l->rows.x, loose, loose_count}, p->all, tile);
    if (p->moved.count > 0)
        offer_centers(l, (selection){l->rows.x, anchored, anchored_count}, p->moved, tile);
}

static void assign_slice(void *context, slice s)
{
    const pass *p = context;
    lloyd *l = p->state;
    const kmeans_kernels *kernels = l->run->kernels;
    float *tile = l->tiles + s.worker * tile_floats(l->centers.cols);
    if (p->from_scratch)
        kernels->find_nearest(select_range(l->rows.x, s.begin, s.end), p->all, tile, l->labels + s.begin,
                              l->distances + s.begin);
    else
        reassign_rows(p, s, tile);
    const float *weights = l->rows.weights ? l->rows.weights + s.begin : nullptr;
    l->slice_inertias[s.index] = kernels->sum(l->distances + s.begin, weights, s.end - s.begin, FLT_MAX);
}

static double work_against(const lloyd *l, double centers)
{
    return (double)l->rows.x.rows * (centers + OVERHEAD_CENTERS) * (double)(l->centers.cols + OVERHEAD_COLS);
}

double lloyd_pass_work(const lloyd *l)
{
    return work_against(l, (double)l->centers.rows);
}

err_code lloyd_assign(lloyd *l, err_info *err)
{
    enum { SORTING_WORK = 200 }; /* For each row. */
    size_t k = l->centers.rows, rows = l->rows.x.rows;
    pass p = {l, select_range(l->centers, 0, k), {l->centers, l->moved_list, 0}, false};
    for (size_t c = 0; c < k; c++)
        if (l->moved[c])
            l->moved_list[p.moved.count++] = (uint32_t)c;

    double still = 1 - (double)p.moved.count / (double)k;
    double partial_work = work_against(l, (double)k * (1 - still * still)) + (double)rows * SORTING_WORK;
    double work = fmin(partial_work, lloyd_pass_work(l));
    p.from_scratch = work < partial_work;
    TRY(team_check(l->run->team, err));
    TRY(parallel_for(work < SHARED_WORK ? nullptr : l->run->team, rows, slice_rows(rows), assign_slice, &p,
                     err));

    memset(l->moved, 0, k * sizeof *l->moved);
    l->work += work;
    l->inertia = 0;
    for (size_t i = 0; i < size_groups(rows, slice_rows(rows)); i++)
        l->inertia += l->slice_inertias[i];
    return ERR_OK;
}

void lloyd_count(lloyd *l)
{
    l->run->kernels->recount(l->rows.x, l->rows.weights, l->labels, &l->totals);
}

static double update_center(lloyd *l, size_t c, double overshoot)
{
    size_t cols = l->centers.cols;
    const float *center = matrix_row(l->centers, c);
    const double *sum = l->totals.sums + c * l->totals.stride;
    double share = 1 / l->totals.weights[c], shift = 0;
    for (size_t col = 0; col < cols; col++)
        l->point[col] = (float)(sum[col] * share);
    if (l->run->spherical)
        scale_to_unit(l->point, cols);
    for (size_t col = 0; col < cols; col++) {
        double step = (double)l->point[col] - center[col];
        shift += step * step;
        l->point[col] += (float)(overshoot * step);
    }
    lloyd_place(l, c, l->point);
    return l->totals.weights[c] * shift;
}

double lloyd_update(lloyd *l, double overshoot)
{
    lloyd_count(l);
    double saved = 0;
    for (size_t c = 0; c < l->centers.rows; c++)
        if (l->totals.sizes[c] > 0)
            saved += update_center(l, c, overshoot);
    return saved;
}
