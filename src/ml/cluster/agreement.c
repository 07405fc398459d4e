/* The adjusted Rand index (Hubert and Arabie, 1985), in time and memory linear in the rows. */
#include "ml/cluster/metrics.h"

static double pairs_of(size_t count)
{
    return (double)count * ((double)count - 1) / 2;
}

err_code cluster_adjusted_rand(const partition *p, const levels *classes, arena *scratch, double *out,
                               err_info *err)
{
    uint32_t *counts = arena_zeroed(scratch, classes->count, sizeof *counts);
    if (!counts)
        return err_nomem(err);
    double same_both = 0, same_cluster = 0, same_class = 0;
    for (size_t run = 0; run <= p->count; run++) {
        level_mix mix = partition_mix(p, run, classes, counts);
        same_both += mix.equal_pairs;
        same_cluster += pairs_of(mix.present);
    }
    for (size_t row = 0; row < p->rows; row++)
        if (classes->of_row[row] != LEVEL_MISSING)
            same_class += counts[classes->of_row[row]]++;

    double expected = same_cluster * same_class / pairs_of(classes->present);
    double best = (same_cluster + same_class) / 2;
    if (classes->present < 2)
        *out = NAN;
    else
        *out = same_both == best ? 1 : (same_both - expected) / (best - expected);
    return ERR_OK;
}
