/* Divides customers into a handful of segments of workable sizes, and says how firm each one is. */
#ifndef ML_SEGMENTS_DIVISION_H
#define ML_SEGMENTS_DIVISION_H

#include "ml/algorithm.h"
#include "ml/kmeans/kmeans.h"

/* What a campaign can use. */
enum { FEWEST_SEGMENTS = 3, MOST_SEGMENTS = 8 };
constexpr double SMALLEST_SHARE = 0.02;
constexpr double LARGEST_SHARE = 0.7;

typedef struct {
    matrix x;
    const bool *is_minor; /* For each column: it may shape the segments, but is no reason to have more. */
} customer_points;

/* `k` may be AUTO_COUNT. It then stays `live_k`, unless that is 0 or another is clearly better, and the
 * metrics get `curve`. The result is in the training's scratch arena. */
[[nodiscard]] err_code division_fit(ml_training *training, customer_points points, size_t k, size_t live_k,
                                    kmeans_result *out, err_info *err);

/* For each segment, from 0 to 1: how well it is found again in resampled customers (Hennig, 2007). That is
 * the mean, over bootstrap samples, of its Jaccard index with the most similar segment. */
[[nodiscard]] err_code division_stability(ml_training *training, matrix x, const kmeans_result *found,
                                          double *out, err_info *err);

#endif
