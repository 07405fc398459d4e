#include "ml/baskets/rule_tables.h"

#include <stdlib.h>

static const char rules_table[] = "rules", items_table[] = "_items", index_table[] = "_rules_by_if";

/* Gives the column of names, or null. */
static const column *add_items(const basket_set *baskets, ml_draft *draft)
{
    table *items = draft_add_table(draft, items_table, baskets->item_count);
    column *names = table_add(items, "item", COLUMN_TEXT), *shares = table_add(items, "share", COLUMN_NUMBER);
    if (!names || !shares)
        return nullptr;
    for (size_t item = 0; item < baskets->item_count; item++) {
        column_push_cell(draft->arena, names, baskets->names, item);
        shares->numbers[item] = baskets->sold[item] / (double)baskets->count;
    }
    return arena_failed(draft->arena) ? nullptr : names;
}

/* Makes `c` coded text over the rows of `names`, with codes for the caller to fill in. */
static void code_as_items(column *c, const column *names, size_t rows, arena *a)
{
    uint32_t *codes = arena_array(a, rows, sizeof *codes);
    if (!c || !codes)
        return;
    *c = (column){.name = c->name,
                  .type = COLUMN_TEXT,
                  .rows = names->rows,
                  .offsets = names->offsets,
                  .bytes = names->bytes};
    column_set_codes(c, codes, rows);
}

/* Adds the list `if`, with offsets for the caller to fill in after the first. */
static column *add_ifs(table *t, column *items)
{
    column list = {.type = COLUMN_LIST, .rows = t->rows, .child_count = 1};
    list.offsets = arena_zeroed(t->arena, t->rows + 1, sizeof *list.offsets);
    list.children = arena_copy(t->arena, &items, 1, sizeof(column *));
    return table_share(t, "if", &list);
}

static err_code add_rules(const basket_set *baskets, const rule_list *list, size_t if_total, ml_draft *draft,
                          err_info *err)
{
    table *t = draft_add_table(draft, rules_table, list->count);
    const column *names = add_items(baskets, draft);
    if (!t || !names)
        return err_nomem(err);
    column *if_items = column_new(t->arena, "item", COLUMN_TEXT, 0), *ifs = add_ifs(t, if_items);
    column *thens = table_add(t, "then", COLUMN_TEXT), *supports = table_add(t, "support", COLUMN_NUMBER);
    column *confidences = table_add(t, "confidence", COLUMN_NUMBER);
    column *lifts = table_add(t, "lift", COLUMN_NUMBER), *counts = table_add(t, "count", COLUMN_INTEGER);
    code_as_items(if_items, names, if_total, t->arena);
    code_as_items(thens, names, list->count, t->arena);
    TRY(arena_status(t->arena, err));

    for (size_t row = 0; row < list->count; row++) {
        const basket_rule *rule = &list->rules[row];
        memcpy(if_items->codes + ifs->offsets[row], rule->if_items, rule->if_length * sizeof(uint32_t));
        ifs->offsets[row + 1] = ifs->offsets[row] + rule->if_length;
        thens->codes[row] = rule->then;
        supports->numbers[row] = rule->count / (double)baskets->count;
        confidences->numbers[row] = rule_confidence(rule);
        lifts->numbers[row] =
            rule->count * (double)baskets->count / (rule->if_count * (double)baskets->sold[rule->then]);
        counts->integers[row] = rule->count;
    }
    return ERR_OK;
}

static int compare_by_if(const void *left, const void *right)
{
    const basket_rule *a = *(const basket_rule *const *)left, *b = *(const basket_rule *const *)right;
    int order = rules_compare_ifs(a, b);
    return order != 0 ? order : (a > b) - (a < b);
}

static err_code add_index(const rule_list *list, size_t if_total, arena *scratch, ml_draft *draft,
                          err_info *err)
{
    const basket_rule **sorted = arena_array(scratch, list->count, sizeof(basket_rule *));
    table *t = draft_add_table(draft, index_table, list->count);
    if (!sorted || !t)
        return err_nomem(err);
    column *if_items = column_new(t->arena, "item", COLUMN_INTEGER, if_total), *ifs = add_ifs(t, if_items);
    column *thens = table_add(t, "then", COLUMN_INTEGER), *ranks = table_add(t, "rank", COLUMN_INTEGER);
    TRY(arena_status(t->arena, err));

    for (size_t rank = 0; rank < list->count; rank++)
        sorted[rank] = &list->rules[rank];
    qsort(sorted, list->count, sizeof(basket_rule *), compare_by_if);
    for (size_t row = 0; row < list->count; row++) {
        const basket_rule *rule = sorted[row];
        for (size_t i = 0; i < rule->if_length; i++)
            if_items->integers[ifs->offsets[row] + i] = rule->if_items[i];
        ifs->offsets[row + 1] = ifs->offsets[row] + rule->if_length;
        thens->integers[row] = rule->then;
        ranks->integers[row] = rule - list->rules;
    }
    return ERR_OK;
}

err_code rule_tables_add(const basket_set *baskets, const rule_list *list, arena *scratch, ml_draft *draft,
                         err_info *err)
{
    size_t if_total = 0;
    for (size_t i = 0; i < list->count; i++)
        if_total += list->rules[i].if_length;
    TRY(add_rules(baskets, list, if_total, draft, err));
    return add_index(list, if_total, scratch, draft, err);
}

/* One more than the highest of the integers; SIZE_MAX if one is negative. */
static size_t bound_of(const column *c)
{
    size_t bound = 0;
    for (size_t row = 0; row < c->rows; row++)
        bound = size_max(bound, c->integers[row] < 0 ? SIZE_MAX : (size_t)c->integers[row] + 1);
    return bound;
}

err_code rule_tables_open(const ml_artifact *artifact, rule_tables *out, err_info *err)
{
    const column *names, *shares, *ifs, *thens, *ranks, *confidences;
    TRY(artifact_column(artifact, items_table, "item", COLUMN_TEXT, &names, err));
    TRY(artifact_column(artifact, items_table, "share", COLUMN_NUMBER, &shares, err));
    TRY(artifact_column(artifact, index_table, "if", COLUMN_LIST, &ifs, err));
    TRY(artifact_column(artifact, index_table, "then", COLUMN_INTEGER, &thens, err));
    TRY(artifact_column(artifact, index_table, "rank", COLUMN_INTEGER, &ranks, err));
    TRY(artifact_column(artifact, rules_table, "confidence", COLUMN_NUMBER, &confidences, err));
    const column *if_items = ifs->children[0];
    if (if_items->type != COLUMN_INTEGER)
        return artifact_damaged(index_table, err);
    *out = (rule_tables){
        .names = names,
        .shares = shares->numbers,
        .rule_count = ifs->rows,
        .if_offsets = ifs->offsets,
        .if_items = if_items->integers,
        .thens = thens->integers,
        .ranks = ranks->integers,
        .confidences = confidences->numbers,
        .ruled_items = size_max(bound_of(if_items), bound_of(thens)),
    };
    bool sound = out->ruled_items <= names->rows && bound_of(ranks) <= confidences->rows;
    for (size_t row = 0; row < ifs->rows; row++) {
        size_t length = ifs->offsets[row + 1] - ifs->offsets[row];
        sound &= length > 0 && length < LONGEST_ITEMSET;
    }
    return sound ? ERR_OK : artifact_damaged(index_table, err);
}
