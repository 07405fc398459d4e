#include "ml/rating.h"

/* Both measures take the rows from the highest score down, and those with equal scores together. */
ranking_quality rate_ranking(const float *scores, const uint32_t *order, const bool *is_positive, size_t rows)
{
    double caught = 0, false_alarms = 0, area = 0, precision_sum = 0;
    for (size_t end = rows; end > 0;) {
        size_t start = end - 1, hits = is_positive[order[start]];
        for (; start > 0 && scores[order[start - 1]] == scores[order[end - 1]]; start--)
            hits += is_positive[order[start - 1]];
        double positives = (double)hits, negatives = (double)(end - start - hits);
        area += negatives * (caught + positives / 2);
        caught += positives;
        false_alarms += negatives;
        precision_sum += positives * caught / (caught + false_alarms);
        end = start;
    }
    return (ranking_quality){area / (caught * false_alarms), precision_sum / caught};
}
