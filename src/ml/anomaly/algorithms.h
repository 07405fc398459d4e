#ifndef ML_ANOMALY_ALGORITHMS_H
#define ML_ANOMALY_ALGORITHMS_H

#include "ml/algorithm.h"

extern const ml_algorithm anomaly_algorithm, iforest_algorithm, lof_algorithm, knn_distance_algorithm,
    cluster_distance_algorithm;

#endif
