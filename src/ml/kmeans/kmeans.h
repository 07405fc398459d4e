/* k-means on a matrix: the one implementation behind every algorithm that needs centres. */
#ifndef ML_KMEANS_KMEANS_H
#define ML_KMEANS_KMEANS_H

#include "base/team.h"
#include "ml/matrix.h"

typedef struct {
    size_t k;
    size_t max_iter; /* The most passes over all rows. */
    bool spherical;  /* The rows have unit length (or none), and so will the centres. */
    bool is_trial;   /* One of many fits, for which a brief search will do. */
    uint64_t seed;
    matrix start;         /* If it has rows, k of them, these centres are polished and there is no search. */
    const float *weights; /* How many rows each stands for, or null. Weighted rows are not sampled. */
} kmeans_options;

typedef struct {
    matrix centers;   /* Fewer than k only if there are fewer distinct rows. None is empty; largest first. */
    uint32_t *labels; /* Labels and distances are exactly what centers_assign gives for these centres. */
    float *distances; /* Euclidean, not squared. */
    size_t iterations;
    bool converged;
} kmeans_result;

/* Reports its progress through team_advance. */
[[nodiscard]] err_code kmeans_fit(matrix x, kmeans_options options, team *t, arena *a, kmeans_result *out,
                                  err_info *err);

typedef struct {
    size_t k;
    double inertia;       /* For all rows; estimated when the sweep ran on a sample. */
    double between_ratio; /* The share of the total sum of squares that lies between the clusters. */
    double score;         /* The variance ratio; NaN where it is undefined. */
} kmeans_curve_point;

typedef struct {
    size_t k;
    bool has_clusters; /* False when data with no clusters at all would score about as well. */
    kmeans_curve_point *curve;
    size_t curve_count;
} kmeans_choice;

/* Chooses a k from `k_min` to `options.k`, or fewer if the distinct rows run out. Past `k_min`, it tries no
 * more than about one cluster for every six rows. */
[[nodiscard]] err_code kmeans_choose(matrix x, size_t k_min, kmeans_options options, team *t, arena *a,
                                     kmeans_choice *out, err_info *err);

/* Centres, prepared for finding the nearest. It borrows them, and threads may share it. null when out of
 * memory. */
typedef struct center_set center_set;
[[nodiscard]] center_set *centers_prepare(arena *a, matrix centers);

/* Each row's nearest centre (the lowest, of equally near ones) and its distance, whatever the other rows. */
[[nodiscard]] err_code centers_assign(const center_set *centers, matrix x, team *t, arena *scratch,
                                      uint32_t *labels, float *distances, err_info *err);

#endif
