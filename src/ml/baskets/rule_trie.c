#include "ml/baskets/rule_trie.h"

static size_t if_length(const rule_tables *rules, size_t rule)
{
    return rules->if_offsets[rule + 1] - rules->if_offsets[rule];
}

static size_t if_item(const rule_tables *rules, size_t rule, size_t position)
{
    return (size_t)rules->if_items[rules->if_offsets[rule] + position];
}

/* How many items at the start of the rule's `if` are those of the rule before it. */
static size_t shared_length(const rule_tables *rules, size_t rule)
{
    size_t most = rule > 0 ? size_min(if_length(rules, rule - 1), if_length(rules, rule)) : 0, shared = 0;
    while (shared < most && if_item(rules, rule - 1, shared) == if_item(rules, rule, shared))
        shared++;
    return shared;
}

static void fill_nodes(const rule_trie *trie)
{
    const rule_tables *rules = &trie->rules;
    uint32_t path[LONGEST_ITEMSET] = {}, next = 1;
    for (uint32_t rule = 0; rule < rules->rule_count; rule++) {
        size_t length = if_length(rules, rule);
        for (size_t i = shared_length(rules, rule); i < length; i++) {
            path[i] = next++;
            trie->nodes[path[i]] = (rule_node){
                .item = (uint32_t)if_item(rules, rule, i), .best_rank = UINT32_MAX, .first_rule = rule};
        }
        trie->roots[trie->nodes[path[0]].item] = path[0];
        for (size_t i = 0; i < length; i++) {
            rule_node *node = &trie->nodes[path[i]];
            node->best_rank = (uint32_t)size_min(node->best_rank, (size_t)rules->ranks[rule]);
            node->end = next;
        }
    }
    trie->nodes[next].first_rule = (uint32_t)rules->rule_count;
}

err_code rule_trie_open(const ml_artifact *artifact, arena *a, rule_trie *out, err_info *err)
{
    TRY(rule_tables_open(artifact, &out->rules, err));
    size_t node_count = 2;
    for (size_t rule = 0; rule < out->rules.rule_count; rule++)
        node_count += if_length(&out->rules, rule) - shared_length(&out->rules, rule);
    out->nodes = arena_zeroed(a, node_count, sizeof *out->nodes);
    out->roots = arena_zeroed(a, out->rules.ruled_items, sizeof *out->roots);
    if (!out->nodes || !out->roots)
        return err_nomem(err);
    fill_nodes(out);
    return ERR_OK;
}
