#ifndef ML_MEANSHIFT_ALGORITHM_H
#define ML_MEANSHIFT_ALGORITHM_H

#include "ml/algorithm.h"

extern const ml_algorithm meanshift_algorithm;

#endif
