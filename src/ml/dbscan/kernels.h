/* The walks of the tree. The points of a leaf walk together, one for each bit of a mask. */
#ifndef ML_DBSCAN_KERNELS_H
#define ML_DBSCAN_KERNELS_H

#include "ml/dbscan/components.h"
#include "ml/kernels/isa.h"

/* Leaves are given by their first place. */
typedef struct {
    /* The leaf's core points. `lonely` gets the others that have no neighbour at all. */
    uint64_t (*find_cores)(const dbscan_model *model, size_t first, size_t min_samples, uint64_t *lonely);

    /* Divides the leaf's core points into the pieces that hang together within it. */
    void (*find_pieces)(const dbscan_model *model, size_t first, components *c);

    /* Joins them to the core points in reach in all earlier leaves. */
    void (*link)(const dbscan_model *model, size_t first, components *c);

    /* Sets the labels of the leaf's `wanted` points. */
    void (*assign_leaf)(const dbscan_model *model, size_t first, uint64_t wanted, int32_t *labels);

    /* The label of a point near the leaf, which is in the first place of a block. `residues` may be null. */
    int32_t (*assign_query)(const dbscan_model *model, size_t first, const float *block,
                            const float *residues);
} dbscan_kernels;

ISA_DECLARE(dbscan_kernels, dbscan_kernels);

#endif
