/* The terms of a regression, in double precision: the intercept, each number's powers, and each level of a
 * category but its commonest. They are worked out a block of rows at a time, and never stored. */
#ifndef ML_SUPERVISED_DESIGN_H
#define ML_SUPERVISED_DESIGN_H

#include "ml/features/encoder.h"
#include "ml/supervised/blocks.h"

/* Solving takes their cube in steps. */
enum { MOST_TERMS = 2048, GREATEST_DEGREE = 10 };

typedef struct {
    const encoder *encoder;
    size_t degree, terms;
} design;

design design_of(const encoder *e, size_t degree);

/* Each term's name, such as `x^2` or `plan=pro`; null when out of memory. */
const char **design_names(design d, arena *a);

typedef struct {
    size_t first, count; /* Its rows. */
    double *terms; /* BLOCK_ROWS values for each. Past `count` they are 0 up to a multiple of BLOCK_STEP. */
    double *spare; /* Right after them, BLOCK_ROWS values for each that the pass asked for. */
    double *sums;  /* To add to. */
} design_block;

typedef struct {
    design design;
    const encoded_rows *rows; /* As encoder_bind gives them. */
    size_t stride;            /* It visits every so many blocks; 0 or 1 for all. */
    size_t spare_count, sum_count;
    void (*visit)(const void *context, const design_block *block);
    void (*merge)(const void *context, double *partial, double *sums); /* Null adds them. */
    const void *context;
} design_pass;

/* Gives the sums over all blocks, the same at any thread count. `sums` may be null if there are none. */
[[nodiscard]] err_code design_run(const design_pass *pass, team *t, arena *a, double *sums, err_info *err);

/* Stores a weight for each term of each output, and adds the table `coefficients`. With more than one output,
 * `classes` names them. */
[[nodiscard]] err_code design_store(design d, const double *weights, size_t outputs, const column *classes,
                                    ml_draft *draft, err_info *err);

/* Sets the opening's row cost too. */
[[nodiscard]] err_code design_open(ml_opening *opening, const encoder *e, size_t outputs, design *out,
                                   const double **weights, err_info *err);

#endif
