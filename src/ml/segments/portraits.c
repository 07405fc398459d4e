#include "ml/segments/portraits.h"

#include "ml/segments/names.h"

static err_code add_rules(const binned_customers *customers, const segment_rule *rules, arena *scratch,
                          table *out, err_info *err)
{
    column *words = table_add(out, "rule", COLUMN_TEXT);
    column *sql = table_add(out, "rule_sql", COLUMN_TEXT);
    column *precision = table_add(out, "rule_precision", COLUMN_NUMBER);
    column *recall = table_add(out, "rule_recall", COLUMN_NUMBER);
    TRY(arena_status(out->arena, err));

    buffer text = {};
    for (size_t segment = 0; segment < customers->segments->count; segment++) {
        text.size = 0;
        rule_write_words(&rules[segment], customers, &text);
        column_push_text(out->arena, words, buffer_span(&text));
        text.size = 0;
        rule_write_sql(&rules[segment], customers, scratch, &text);
        column_push_text(out->arena, sql, buffer_span(&text));
        precision->numbers[segment] = rules[segment].precision;
        recall->numbers[segment] = rules[segment].recall;
    }
    err_code code = buffer_status(&text, err);
    buffer_destroy(&text);
    TRY(code);
    TRY(arena_status(scratch, err));
    return arena_status(out->arena, err);
}

err_code portraits_add(const portrait_subjects *subjects, team *t, arena *scratch, table *out, err_info *err)
{
    binned_customers customers;
    trait *traits;
    segment_rule *rules;
    const char **names;
    TRY(bins_find(subjects->features, subjects->segments, t, scratch, &customers, err));
    TRY(traits_find(&customers, t, scratch, &traits, err));
    TRY(rules_find(&customers, t, scratch, &rules, err));
    TRY(names_find(&(name_sources){&customers, traits, rules, subjects->is_rfm}, scratch, &names, err));

    column *name = table_find(out, "name");
    for (size_t segment = 0; segment < subjects->segments->count; segment++)
        column_push_text(out->arena, name, span_of(names[segment]));
    TRY(traits_add(&customers, traits, scratch, out, err));
    return add_rules(&customers, rules, scratch, out, err);
}
