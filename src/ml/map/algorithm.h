#ifndef ML_MAP_ALGORITHM_H
#define ML_MAP_ALGORITHM_H

#include "ml/algorithm.h"

extern const ml_algorithm map_algorithm;

#endif
