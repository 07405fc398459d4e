#ifndef ML_SUPERVISED_ALGORITHMS_H
#define ML_SUPERVISED_ALGORITHMS_H

#include "ml/algorithm.h"

extern const ml_algorithm knn_algorithm, linear_algorithm, logistic_algorithm;

#endif
