#ifndef ML_CLUSTER_ALGORITHMS_H
#define ML_CLUSTER_ALGORITHMS_H

#include "ml/algorithm.h"

extern const ml_algorithm kmeans_algorithm;
extern const ml_algorithm hdbscan_algorithm;

#endif
