/* The rules' `if`s as a trie, so that a cart meets only the rules that it holds. */
#ifndef ML_BASKETS_RULE_TRIE_H
#define ML_BASKETS_RULE_TRIE_H

#include "ml/baskets/rule_tables.h"

/* A node stands for the items on the path to it. Its descendants follow it directly. */
typedef struct {
    uint32_t item;
    uint32_t best_rank;  /* Of its rules and its descendants'. */
    uint32_t end;        /* The node after its last descendant. */
    uint32_t first_rule; /* Its own rules end where those of the next node begin. */
} rule_node;

typedef struct {
    rule_tables rules;
    rule_node *nodes; /* Node 0 is no item's, and one more closes the last node's rules. */
    uint32_t *roots;  /* For each of the ruled items, its node at the top; or 0. */
} rule_trie;

[[nodiscard]] err_code rule_trie_open(const ml_artifact *artifact, arena *a, rule_trie *out, err_info *err);

#endif
