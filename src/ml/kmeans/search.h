/* The stages of the search for good centres. Each leaves its state assigned, unless it says otherwise. */
#ifndef ML_KMEANS_SEARCH_H
#define ML_KMEANS_SEARCH_H

#include "ml/kmeans/lloyd.h"

/* sample.c */

/* Draws rows in rising order, each with the chance mass x weight / step, or surely where that exceeds 1.
 * Gives their number, at most `room`. */
size_t draw_rows(const float *masses, const float *weights, size_t count, double step, rng *random,
                 uint32_t *drawn, size_t room);

/* About `size` weighted rows on which any `k` centres have about the inertia that they have on `x`.
 * If that would save little, it is `x` itself. */
[[nodiscard]] err_code sample_rows(kmeans_run *run, matrix x, size_t k, size_t size, arena *a,
                                   weighted_rows *out, err_info *err);

/* seeding.c */

/* Drops empty clusters, and adds centres until there are `k` or every row lies on one. The state is either
 * new or assigned, and ends up counted as well. */
[[nodiscard]] err_code seed_centers(lloyd *l, size_t k, err_info *err);

/* merge.c */

/* Joins the clusters that cost least to join until `k` are left. */
[[nodiscard]] err_code merge_clusters(lloyd *l, size_t k, err_info *err);

/* breathing.c */

typedef struct {
    size_t failures; /* It ends after this many breaths that gain nothing, */
    double passes;   /* or after the work of this many passes, */
    double work;     /* plus this much, which lets small inputs search on. */
    double progress; /* Where it takes the team's progress to. */
} search_effort;

/* The room for centres that a search for `k` needs. */
size_t search_capacity(size_t k);

/* Runs Lloyd's algorithm until a pass gains little, or for `passes`. */
[[nodiscard]] err_code descend(lloyd *l, size_t passes, err_info *err);

/* Looks for a better optimum with as many centres. */
[[nodiscard]] err_code breathe(lloyd *l, search_effort effort, err_info *err);

/* Makes a state with `k` good centres, or fewer if the distinct rows run out. */
[[nodiscard]] err_code search_centers(kmeans_run *run, weighted_rows rows, size_t k, search_effort effort,
                                      arena *a, lloyd *out, err_info *err);

/* noise.c */

/* Whether `k` clusters that leave the share `within` of the sum of squares of `rows` are tighter than those
 * of data that has none. */
[[nodiscard]] err_code beats_noise(kmeans_run *run, weighted_rows rows, size_t k, double within, arena *a,
                                   bool *out, err_info *err);

#endif
