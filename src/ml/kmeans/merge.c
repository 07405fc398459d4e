/* Ward's method on the clusters: joining two adds (w1 x w2) / (w1 + w2) times the squared distance of their
 * centres to the inertia, and the cheapest pair goes first. A join never makes another one cheaper, so a
 * cluster looks for a new partner only when its outdated one comes up. About k^2 x columns steps. */
#include <math.h>

#include "ml/kmeans/search.h"

typedef struct {
    double weight;
    double cost; /* Of joining its partner. */
    size_t partner;
    size_t chosen_at, changed_at; /* Counted in joins. */
    bool gone;
} candidate;

typedef struct {
    lloyd *state;
    point_columns centers;
    candidate *candidates;
    size_t joins;
} merger;

static void choose_partner(merger *m, size_t c)
{
    candidate *self = &m->candidates[c];
    double least = INFINITY;
    size_t partner = NOT_FOUND;
    for (size_t first = 0; first < m->centers.count; first += TILE_POINTS) {
        float distances[TILE_POINTS];
        m->state->run->kernels->measure_tile(matrix_row(m->state->centers, c), &m->centers, first, distances);
        for (size_t i = first; i < size_min(first + TILE_POINTS, m->centers.count); i++) {
            const candidate *other = &m->candidates[i];
            double product = distances[i - first] * self->weight * other->weight;
            double sum = self->weight + other->weight;
            if ((product < least * sum || partner == NOT_FOUND) && i != c && !other->gone) {
                least = product / sum;
                partner = i;
            }
        }
    }
    self->cost = least;
    self->partner = partner;
    self->chosen_at = m->joins;
}

static size_t cheapest(const merger *m)
{
    size_t best = NOT_FOUND;
    for (size_t c = 0; c < m->centers.count; c++)
        if (!m->candidates[c].gone && (best == NOT_FOUND || m->candidates[c].cost < m->candidates[best].cost))
            best = c;
    return best;
}

static void join(merger *m, size_t kept, size_t lost)
{
    lloyd *l = m->state;
    candidate *keeper = &m->candidates[kept], *loser = &m->candidates[lost];
    keeper->weight += loser->weight;
    keeper->changed_at = loser->changed_at = ++m->joins;
    loser->gone = true;

    double pull = loser->weight / keeper->weight;
    const float *from = matrix_row(l->centers, kept), *toward = matrix_row(l->centers, lost);
    for (size_t col = 0; col < l->centers.cols; col++) {
        l->point[col] = (float)(from[col] + pull * ((double)toward[col] - from[col]));
        m->centers.values[col * m->centers.stride + kept] = l->point[col];
    }
    lloyd_place(l, kept, l->point);
}

static err_code join_cheapest(merger *m, size_t joins, err_info *err)
{
    while (m->joins < joins) {
        TRY(team_check(m->state->run->team, err));
        size_t c = cheapest(m);
        const candidate *self = &m->candidates[c];
        if (size_max(self->changed_at, m->candidates[self->partner].changed_at) > self->chosen_at)
            choose_partner(m, c);
        else /* Keeping the lower number spares renumbering. */
            join(m, size_min(c, self->partner), size_max(c, self->partner));
    }
    return ERR_OK;
}

err_code merge_clusters(lloyd *l, size_t k, err_info *err)
{
    static const double empty_weight = 1e-9;
    size_t count = l->centers.rows;
    if (count <= k)
        return ERR_OK;
    arena *scratch = arena_child(l->arena);
    if (!scratch)
        return err_nomem(err);
    lloyd_update(l, 0);
    merger m = {l, point_columns_new(scratch, l->centers), arena_zeroed(scratch, count, sizeof(candidate)),
                0};
    TRY(arena_status(scratch, err));

    for (size_t c = 0; c < count; c++)
        m.candidates[c].weight = l->totals.sizes[c] > 0 ? l->totals.weights[c] : empty_weight;
    for (size_t c = 0; c < count; c++) {
        TRY(team_check(l->run->team, err));
        choose_partner(&m, c);
    }
    TRY(join_cheapest(&m, count - k, err));
    for (size_t c = count; c-- > 0;)
        if (m.candidates[c].gone)
            lloyd_remove(l, c);
    arena_free(scratch);
    return lloyd_assign(l, err);
}
