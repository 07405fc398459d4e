/* Union-find over a tree's core points, which threads share with no lock. A component's root is its lowest
 * place, so the outcome does not depend on who joins what first. */
#ifndef ML_DBSCAN_COMPONENTS_H
#define ML_DBSCAN_COMPONENTS_H

#include <stdatomic.h>

#include "ml/dbscan/dbscan.h"

/* What is known of a node, if not a place in whose component all of its core points are. */
constexpr uint32_t NODE_DIVIDED = UINT32_MAX;
constexpr uint32_t NODE_CORELESS = UINT32_MAX - 1;

typedef struct {
    _Atomic uint32_t *parents; /* For each core place. */
    uint64_t *pieces;          /* For each core place, those of its leaf that it reaches within the leaf. */
    _Atomic uint32_t *nodes;   /* Once a node is not NODE_DIVIDED, it never is again. */
} components;

static inline uint32_t relaxed_load(const _Atomic uint32_t *from)
{
    return atomic_load_explicit(from, memory_order_relaxed);
}

static inline void relaxed_store(_Atomic uint32_t *to, uint32_t value)
{
    atomic_store_explicit(to, value, memory_order_relaxed);
}

static inline uint32_t components_root(components *c, uint32_t place)
{
    for (;;) {
        uint32_t parent = relaxed_load(&c->parents[place]), above = relaxed_load(&c->parents[parent]);
        if (above == parent)
            return parent;
        relaxed_store(&c->parents[place], above);
        place = above;
    }
}

/* While others join, a false may be out of date. That costs a search, and never a wrong answer. */
static inline bool components_same(components *c, uint32_t one, uint32_t other)
{
    return components_root(c, one) == components_root(c, other);
}

static inline void components_join(components *c, uint32_t one, uint32_t other)
{
    for (;;) {
        one = components_root(c, one);
        other = components_root(c, other);
        uint32_t low = one < other ? one : other, high = one < other ? other : one;
        if (low == high || atomic_compare_exchange_strong(&c->parents[high], &high, low))
            return;
    }
}

#endif
