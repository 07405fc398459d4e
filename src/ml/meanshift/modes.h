/* Mean-shift with a flat kernel (Comaniciu and Meer, 2002): the peaks of the points' density. */
#ifndef ML_MEANSHIFT_MODES_H
#define ML_MEANSHIFT_MODES_H

#include "ml/meanshift/window.h"

typedef struct {
    matrix x;
    summed_tree summed;
    const double *grid_offsets; /* For each column: added to a value before it is put in a bin. */
} terrain;

[[nodiscard]] err_code terrain_survey(matrix x, const double *grid_offsets, team *t, arena *a, terrain *out,
                                      err_info *err);

/* Up to so many rows, evenly spaced in the tree's order, so that they follow the density and not the order of
 * the rows. */
[[nodiscard]] err_code terrain_sample(const terrain *land, size_t rows, team *t, arena *a, terrain *out,
                                      err_info *err);

typedef struct {
    matrix peaks;   /* At least one; more than a bandwidth apart. */
    size_t skipped; /* The bins that were too many to start from. */
} modes;

[[nodiscard]] err_code modes_find(const terrain *land, double bandwidth, team *t, arena *a, modes *out,
                                  err_info *err);

/* seeds.c */

/* The occupied cells of a grid whose side is the bandwidth; the fullest, if they are too many. */
typedef struct {
    matrix middles, means;
    size_t skipped;
} seed_bins;

[[nodiscard]] err_code seeds_find(const terrain *land, double bandwidth, team *t, arena *a, seed_bins *out,
                                  err_info *err);

#endif
