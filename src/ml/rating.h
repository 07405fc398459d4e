/* How well scores put the positive rows first. */
#ifndef ML_RATING_H
#define ML_RATING_H

#include "base/span.h"

/* NaN where the rows of one kind that it needs are lacking. */
typedef struct {
    double roc_auc, average_precision;
} ranking_quality;

/* `order` lists the rows by rising score. */
ranking_quality rate_ranking(const float *scores, const uint32_t *order, const bool *is_positive,
                             size_t rows);

#endif
