#ifndef ML_DBSCAN_ALGORITHM_H
#define ML_DBSCAN_ALGORITHM_H

#include "ml/algorithm.h"

extern const ml_algorithm dbscan_algorithm;

#endif
