#ifndef ML_BASKETS_ALGORITHM_H
#define ML_BASKETS_ALGORITHM_H

#include "ml/algorithm.h"

extern const ml_algorithm basket_rules_algorithm;

#endif
