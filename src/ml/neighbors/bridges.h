/* The vector code of the spanning tree: the search for bridges, the edges that leave a component.
 * Points go by their places, and all distances are squared and at most FLT_MAX. */
#ifndef ML_NEIGHBORS_BRIDGES_H
#define ML_NEIGHBORS_BRIDGES_H

#include "ml/kernels/isa.h"
#include "ml/neighbors/tree.h"

constexpr uint32_t SEVERAL_COMPONENTS = UINT32_MAX;

typedef struct {
    float weight; /* Infinite if there is no bridge. */
    uint32_t to;
} bridge;

typedef struct {
    const kd_tree *tree;

    /* For each place, up to a whole leaf. Places without a point have infinite cores and floors. */
    float *cores;
    uint32_t *components; /* Their names are below the number of points. */
    float *floors;        /* No bridge from the point is lighter. */
    bridge *bridges;      /* The lightest that is known. */

    /* For each node. */
    float *least_cores;
    uint32_t *node_components;
} forest;

/* Whether the leaves mix these so many components so much that regrouping will pay. */
bool forest_is_tangled(const forest *f, size_t components);

/* Gives the forest a new tree of the same shape, whose places go component by component. It forgets the known
 * bridges, and leaves the nodes' figures to be found again. */
[[nodiscard]] err_code forest_regroup(forest *f, team *t, arena *a, err_info *err);

typedef struct {
    /* Looks for bridges that are lighter than their `limits`, from the leaf that begins at `first`. Each one
     * found lowers the limits of its whole component. Writes only that leaf's bridges. */
    void (*search)(const forest *f, size_t first, float limits[KD_LEAF]);
} bridge_kernels;

ISA_DECLARE(bridge_kernels, bridge_kernels);

#endif
