/* k-means++ in batches (after Bahmani and others, "Scalable k-means++"): new centres are rows, drawn by
 * their squared distance from the centres so far. Each batch adds a fixed share, so all of them together
 * cost one pass and O(log k) readings of the rows. The breathing that follows mends unlucky draws. */
#include "ml/kmeans/search.h"

enum { CENTERS_PER_DRAW = 3, LARGEST_BATCH = 1024 };

static bool drop_empty_clusters(lloyd *l)
{
    lloyd_count(l);
    size_t before = l->centers.rows;
    for (size_t c = before; c-- > 0;)
        if (l->totals.sizes[c] == 0)
            lloyd_remove(l, c);
    return l->centers.rows < before;
}

static err_code add_batches(lloyd *l, size_t k, err_info *err)
{
    matrix x = l->rows.x;
    while (l->centers.rows < k && l->inertia > 0) {
        uint32_t drawn[LARGEST_BATCH];
        size_t wanted = size_min(1 + l->centers.rows / CENTERS_PER_DRAW, k - l->centers.rows);
        wanted = size_min(wanted, LARGEST_BATCH);
        size_t count = draw_rows(l->distances, l->rows.weights, x.rows, l->inertia / (double)wanted,
                                 &l->run->random, drawn, wanted);
        for (size_t i = 0; i < count; i++)
            lloyd_add(l, matrix_row(x, drawn[i]));
        TRY(lloyd_assign(l, err));
    }
    return ERR_OK;
}

/* A batch may hold equal rows, of which all but one end up empty. The loop ends since each round puts a
 * centre on a row that had none. */
err_code seed_centers(lloyd *l, size_t k, err_info *err)
{
    if (l->centers.rows == 0) {
        lloyd_add(l, matrix_row(l->rows.x, rng_below(&l->run->random, l->rows.x.rows)));
        TRY(lloyd_assign(l, err));
    }
    for (;;) {
        TRY(add_batches(l, k, err));
        if (!drop_empty_clusters(l))
            return ERR_OK;
        TRY(lloyd_assign(l, err));
    }
}
