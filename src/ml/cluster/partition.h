/* Rows divided into clusters. */
#ifndef ML_CLUSTER_PARTITION_H
#define ML_CLUSTER_PARTITION_H

#include "base/team.h"
#include "ml/features/levels.h"

enum { CLUSTER_NOISE = -1 };

typedef struct {
    const int32_t *labels; /* A cluster below `count`, or CLUSTER_NOISE. */
    size_t rows;
    size_t count;      /* No cluster is empty. */
    uint32_t *members; /* The rows of each cluster in turn, then the noise; each run is in rising order. */
    size_t *starts;    /* Where each run starts in `members`, and where the last ends. */
} partition;

/* Borrows `labels`. */
[[nodiscard]] err_code partition_new(const int32_t *labels, size_t rows, size_t count, team *t, arena *a,
                                     partition *out, err_info *err);

/* The noise is the run numbered `count`. */
static inline size_t partition_size(const partition *p, size_t run)
{
    return p->starts[run + 1] - p->starts[run];
}

static inline const uint32_t *partition_members(const partition *p, size_t run)
{
    return p->members + p->starts[run];
}

/* The number of rows that are not noise. */
static inline size_t partition_clustered(const partition *p)
{
    return p->starts[p->count];
}

/* How the rows of one run fall into the levels of a category. */
typedef struct {
    size_t present;     /* The rows that have a level. */
    uint32_t commonest; /* The lowest of equally common ones; LEVEL_MISSING if no row has any. */
    double equal_pairs; /* The pairs of rows that share a level. */
} level_mix;

/* `counts` has a zero for each level, and is left so. */
level_mix partition_mix(const partition *p, size_t run, const levels *category, uint32_t *counts);

#endif
