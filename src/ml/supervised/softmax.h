/* The chances of classes from a weighted sum of terms for each, and the weights that fit known
 * classes best. */
#ifndef ML_SUPERVISED_SOFTMAX_H
#define ML_SUPERVISED_SOFTMAX_H

#include "ml/supervised/design.h"

/* Of two classes only the second has weights, and the first a sum of 0. */
static inline size_t softmax_outputs(size_t class_count)
{
    return class_count == 2 ? 1 : class_count;
}

typedef struct {
    design design;
    size_t class_count;
    const double *weights; /* One for each term, output after output. */
} softmax;

/* Writes a block of chances for each class. With `truth`, gives the rows' summed negative log-likelihood. */
double softmax_chances(const softmax *model, const design_block *block, const uint32_t *truth,
                       double *chances);

typedef struct {
    const double *weights;
    size_t steps;
    bool converged;
    bool is_separated; /* There is no penalty, and the weights would grow without end. */
} softmax_solution;

/* Minimises the negative log-likelihood plus l2 / 2 times the squared weights, those of the
 * intercepts apart. */
[[nodiscard]] err_code softmax_fit(design d, const encoded_rows *rows, const uint32_t *truth,
                                   size_t class_count, double l2, team *t, arena *a, softmax_solution *out,
                                   err_info *err);

#endif
