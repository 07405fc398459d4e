/* Centres over weighted rows, and Lloyd's two steps on them. All of the k-means search works on this. */
#ifndef ML_KMEANS_LLOYD_H
#define ML_KMEANS_LLOYD_H

#include "base/random.h"
#include "base/team.h"
#include "ml/kmeans/kernels.h"

typedef struct {
    matrix x;
    const float *weights; /* How many rows each stands for; null if one. */
} weighted_rows;

/* What the stages of one fit share. */
typedef struct {
    const kmeans_kernels *kernels;
    team *team;
    rng random;
    bool spherical;
} kmeans_run;

typedef struct {
    kmeans_run *run;
    arena *arena;
    weighted_rows rows;
    matrix centers; /* Change them with lloyd_place, lloyd_add and lloyd_remove. */
    bool *moved;    /* For each centre: since the last lloyd_assign. */

    /* As of the last lloyd_assign. */
    uint32_t *labels;
    float *distances; /* Squared. */
    double inertia;
    double work; /* Of all passes so far, in the units of lloyd_pass_work. */

    cluster_totals totals; /* As of the last lloyd_count. */

    /* Scratch. */
    uint32_t *moved_list;
    float *tiles, *point;
    double *slice_inertias;
} lloyd;

/* Starts with no centres, and room for `capacity`. */
[[nodiscard]] err_code lloyd_init(kmeans_run *run, weighted_rows rows, size_t capacity, arena *a, lloyd *out,
                                  err_info *err);

void lloyd_place(lloyd *l, size_t center, const float *point);
void lloyd_add(lloyd *l, const float *point);

/* The last centre takes the number of the removed one. */
void lloyd_remove(lloyd *l, size_t center);

/* Replaces all of the centres. */
void lloyd_restore(lloyd *l, matrix centers);

/* Gives each row its nearest centre, the lowest of equally near ones. */
[[nodiscard]] err_code lloyd_assign(lloyd *l, err_info *err);

/* Brings the totals up to date with the labels. */
void lloyd_count(lloyd *l);

/* Moves each centre that has rows to their mean, and on by `overshoot` times that step. Below 1, this still
 * lowers the inertia. Gives the inertia that the means would save. */
double lloyd_update(lloyd *l, double overshoot);

/* Roughly the arithmetic of comparing every row with every centre. */
double lloyd_pass_work(const lloyd *l);

#endif
