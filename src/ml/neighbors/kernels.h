/* The vector code of the tree and of the search. */
#ifndef ML_NEIGHBORS_KERNELS_H
#define ML_NEIGHBORS_KERNELS_H

#include "ml/kernels/isa.h"
#include "ml/neighbors/tree.h"

typedef struct {
    size_t lower, higher;
} key_counts;

typedef struct {
    /* Copies out the keys below the pivot and those above it. Each output has room for `count`, and either
     * may be `keys` itself. */
    key_counts (*separate)(const float *keys, size_t count, float pivot, float *lower, float *higher);

    /* Moves to the front the rows whose key is below `split`, and the first `ties` whose key equals it. Both
     * parts keep their order. */
    void (*partition)(const float *keys, size_t count, float split, size_t ties, uint32_t *rows,
                      uint32_t *spare);

    /* The least value of each column among the rows, and then the greatest. */
    void (*enclose)(matrix points, const uint32_t *rows, size_t count, float *box);
} split_kernels;

ISA_DECLARE(split_kernels, split_kernels);

/* So many queries walk the tree together, one for each bit of a mask. */
enum { GROUP_QUERIES = 64 };

/* A squared distance's bits above a row's, so that candidates sort as integers: by distance, then by row. */
typedef uint64_t candidate;

/* A list of candidates has room for a multiple of this. */
enum { CANDIDATE_STEP = 8 };

static inline uint32_t candidate_row(candidate c)
{
    return (uint32_t)c;
}

static inline float candidate_square(candidate c)
{
    uint32_t bits = (uint32_t)(c >> 32);
    float square;
    memcpy(&square, &bits, sizeof square);
    return square;
}

typedef struct {
    size_t count, k;
    float *blocks;    /* The queries, laid out like the tree's points. Whole blocks are set. */
    candidate *lists; /* For each query, `room` entries, of which the search sets the first `k`. */
    size_t room;
} query_group;

typedef struct {
    void (*search)(const kd_tree *tree, const query_group *group);
} search_kernels;

ISA_DECLARE(search_kernels, search_kernels);

#endif
