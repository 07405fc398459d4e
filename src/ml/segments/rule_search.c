/* A beam search that adds one condition at a time, and then chooses each of the others again in its light.
 * It runs on a sample with sets of rows as bits; only the rule that wins meets all the customers. */
#include <stdlib.h>

#include "ml/segments/rule_condition.h"

enum { SAMPLE_ROWS = 8192, WORD_BITS = 64, SAMPLE_WORDS = SAMPLE_ROWS / WORD_BITS };
enum { BEAM_WIDTH = 4, EASY_CONDITIONS = 3, MOST_CONDITIONS = 5, MEASURE_BLOCK = 1024 };

static const float ALTERNATIVE_COST = 0.015f;
static const float LENGTH_COST = 0.01f; /* For each condition past EASY_CONDITIONS. */

/* In a smaller segment one customer moves the F1 by more than a condition costs, so its F1 is worth less. */
static const float AMPLE_SEGMENT = 80, LEAST_F1_WORTH = 0.3f;

/* Counting a segment as this much of its size favours precision, as one of two alternatives should. */
static const float PART_OF_SEGMENT = 0.3f;

typedef struct {
    uint64_t words[SAMPLE_WORDS];
} row_set;

typedef struct {
    uint8_t bins[SAMPLE_ROWS];
    uint64_t *from; /* For each bin, the words of the rows that are in it or in a later one. */
} sampled_feature;

typedef struct {
    const binned_customers *customers;
    size_t rows, words;
    uint32_t picks[SAMPLE_ROWS];
    float weights[SAMPLE_ROWS]; /* The customers that each stands for. */
    size_t *starts;             /* Of each segment's rows, and the end of the last. */
    row_set everyone;
    sampled_feature *features;
    segment_rule *rules;
} rule_sample;

/* The search for one clause, with the rule's other clause held still. */
typedef struct {
    const rule_sample *sample;
    size_t segment;
    const rule_clause *other; /* Or null. */
    row_set open;             /* The rows that it does not take. */
    head_count taken;
    float segment_size, f1_worth;
} clause_search;

typedef struct {
    rule_clause clause;
    float score; /* Of the whole rule. */
} candidate;

typedef struct {
    candidate items[BEAM_WIDTH]; /* The best first. */
    size_t count;
} beam;

/* The sample. */

static void draw_rows(rule_sample *sample)
{
    const partition *segments = sample->customers->segments;
    for (size_t segment = 0; segment < segments->count; segment++) {
        size_t share = (SAMPLE_ROWS - sample->rows) / (segments->count - segment);
        size_t most = segments->rows <= SAMPLE_ROWS ? SAMPLE_ROWS : share;
        size_t count = bins_sample(segments, segment, most, sample->picks + sample->rows);
        for (size_t row = sample->rows; row < sample->rows + count; row++) {
            sample->weights[row] = (float)partition_size(segments, segment) / (float)count;
            sample->everyone.words[row / WORD_BITS] |= UINT64_C(1) << (row % WORD_BITS);
        }
        sample->rows += count;
        sample->starts[segment + 1] = sample->rows;
    }
    sample->words = size_groups(sample->rows, WORD_BITS);
}

static void index_feature(void *context, slice s)
{
    const rule_sample *sample = context;
    sampled_feature *feature = &sample->features[s.index];
    for (size_t row = 0; row < sample->rows; row++) {
        uint8_t bin = sample->customers->features[s.index].of_row[sample->picks[row]];
        feature->bins[row] = bin;
        feature->from[bin * sample->words + row / WORD_BITS] |= UINT64_C(1) << (row % WORD_BITS);
    }
    for (size_t word = BIN_MISSING * sample->words; word-- > 0;)
        feature->from[word] |= feature->from[word + sample->words];
}

/* Drops the rows that fail a condition. Each bin at which the answer changes flips all rows from there on. */
static void narrow(const rule_sample *sample, rule_condition condition, row_set *rows)
{
    row_set meeting = {};
    for (bin_set flips = condition.bins ^ (condition.bins << 1); flips; flips &= flips - 1) {
        const uint64_t *from = sample->features[condition.feature].from + bins_first(flips) * sample->words;
        for (size_t word = 0; word < sample->words; word++)
            meeting.words[word] ^= from[word];
    }
    for (size_t word = 0; word < sample->words; word++)
        rows->words[word] &= meeting.words[word];
}

static row_set rows_meeting(const rule_sample *sample, const rule_clause *clause, row_set rows)
{
    for (size_t i = 0; i < clause->count; i++)
        narrow(sample, clause->conditions[i], &rows);
    return rows;
}

/* Adds `rows` to the counts of their bins. */
static void count_heads(const clause_search *search, const row_set *rows, size_t feature, head_count *counts)
{
    const rule_sample *sample = search->sample;
    const uint8_t *bins = sample->features[feature].bins;
    size_t first = sample->starts[search->segment], size = sample->starts[search->segment + 1] - first;
    for (size_t word = 0; word < sample->words; word++) {
        for (uint64_t left = rows->words[word]; left; left &= left - 1) {
            size_t row = word * WORD_BITS + (size_t)__builtin_ctzll(left);
            float weight = sample->weights[row];
            head_count *count = &counts[bins[row]];
            count->all += weight;
            if (row - first < size)
                count->members += weight;
        }
    }
}

/* One clause. */

static clause_search search_beside(const rule_sample *sample, size_t segment, const rule_clause *other)
{
    clause_search search = {.sample = sample, .segment = segment, .other = other, .open = sample->everyone};
    search.segment_size = (float)partition_size(sample->customers->segments, segment);
    search.f1_worth = fmaxf(LEAST_F1_WORTH, fminf(1, search.segment_size / AMPLE_SEGMENT));
    if (!other)
        return search;
    row_set taken = rows_meeting(sample, other, sample->everyone);
    head_count counts[BIN_COUNT] = {};
    count_heads(&search, &taken, 0, counts);
    for (size_t bin = 0; bin < BIN_COUNT; bin++) {
        search.taken.members += counts[bin].members;
        search.taken.all += counts[bin].all;
    }
    for (size_t word = 0; word < sample->words; word++)
        search.open.words[word] &= ~taken.words[word];
    return search;
}

static float clause_cost(const rule_sample *sample, const rule_clause *clause)
{
    float cost = 0;
    for (size_t i = 0; i < clause->count; i++) {
        rule_condition condition = clause->conditions[i];
        cost += condition_cost(&sample->customers->features[condition.feature], condition.bins);
    }
    return cost;
}

static size_t rule_length(const clause_search *search, const rule_clause *clause)
{
    return clause->count + (search->other ? search->other->count : 0);
}

/* `clause`, which `rows` meet, with the best condition on one more feature, if any is worth having. */
static candidate extend(const clause_search *search, rule_clause clause, const row_set *rows, size_t feature)
{
    const binned_customers *customers = search->sample->customers;
    condition_stakes stakes = {
        .segment_size = search->segment_size, .f1_worth = search->f1_worth, .taken = search->taken};
    count_heads(search, rows, feature, stakes.bins);
    condition_choice choice = condition_choose(&customers->features[feature], &stakes);

    float score = choice.score - clause_cost(search->sample, &clause);
    if (search->other)
        score -= ALTERNATIVE_COST + clause_cost(search->sample, search->other);
    if (choice.bins != EVERY_BIN)
        clause.conditions[clause.count++] = (rule_condition){feature, choice.bins};
    size_t excess = size_max(rule_length(search, &clause), EASY_CONDITIONS) - EASY_CONDITIONS;
    return (candidate){clause, score - LENGTH_COST * (float)excess};
}

static size_t position_of(const rule_clause *clause, size_t feature)
{
    for (size_t i = 0; i < clause->count; i++)
        if (clause->conditions[i].feature == feature)
            return i;
    return NOT_FOUND;
}

/* Chooses each condition again, given the others. */
static candidate refine(const clause_search *search, candidate best)
{
    rule_clause original = best.clause;
    for (size_t i = 0; i < original.count; i++) {
        size_t feature = original.conditions[i].feature;
        rule_clause rest = {};
        for (size_t j = 0; j < best.clause.count; j++)
            if (best.clause.conditions[j].feature != feature)
                rest.conditions[rest.count++] = best.clause.conditions[j];
        row_set rows = rows_meeting(search->sample, &rest, search->open);
        candidate changed = extend(search, rest, &rows, feature);
        if (changed.score >= best.score)
            best = changed;
    }
    return best;
}

static bool same_features(const rule_clause *a, const rule_clause *b)
{
    for (size_t i = 0; i < a->count; i++)
        if (position_of(b, a->conditions[i].feature) == NOT_FOUND)
            return false;
    return a->count == b->count;
}

/* Keeps the best, and one at most for each set of features. */
static void offer(beam *kept, candidate offered)
{
    size_t at = 0;
    while (at < kept->count && !same_features(&kept->items[at].clause, &offered.clause))
        at++;
    at = size_min(at, BEAM_WIDTH - 1);
    if (at == kept->count)
        kept->count++;
    else if (offered.score <= kept->items[at].score)
        return;
    for (; at > 0 && kept->items[at - 1].score < offered.score; at--)
        kept->items[at] = kept->items[at - 1];
    kept->items[at] = offered;
}

static void offer_extensions(const clause_search *search, const rule_clause *clause, beam *next)
{
    row_set rows = rows_meeting(search->sample, clause, search->open);
    for (size_t feature = 0; feature < search->sample->customers->feature_count; feature++) {
        if (position_of(clause, feature) != NOT_FOUND)
            continue;
        candidate longer = extend(search, *clause, &rows, feature);
        if (longer.clause.count > clause->count)
            offer(next, longer);
    }
}

/* The best clauses of up to `length` conditions. */
static beam search_clauses(const clause_search *search, size_t length)
{
    beam best = {}, current = {.count = 1};
    for (size_t step = 0; step < length; step++) {
        beam next = {};
        for (size_t i = 0; i < current.count; i++)
            offer_extensions(search, &current.items[i].clause, &next);
        for (size_t i = 0; i < next.count; i++) {
            if (step > 0)
                next.items[i] = refine(search, next.items[i]);
            offer(&best, next.items[i]);
        }
        current = next;
    }
    return best;
}

/* The whole rule. */

/* Finds an alternative to `first`, lets each give way to the other, and gives the score of the pair. */
static float pair_up(const rule_sample *sample, size_t segment, rule_clause first, segment_rule *out)
{
    *out = (segment_rule){.clauses = {first}, .count = 2};
    clause_search search = search_beside(sample, segment, &out->clauses[0]);
    beam found = search_clauses(&search, size_min(EASY_CONDITIONS, MOST_CONDITIONS - first.count));
    if (found.count == 0)
        return -INFINITY;
    out->clauses[1] = found.items[0].clause;
    float score = 0;
    for (size_t turn = 0; turn < 3; turn++) {
        rule_clause *clause = &out->clauses[turn % 2];
        search = search_beside(sample, segment, &out->clauses[1 - turn % 2]);
        candidate refined = refine(&search, (candidate){*clause, -INFINITY});
        *clause = refined.clause;
        score = refined.score;
    }
    return out->clauses[0].count > 0 && out->clauses[1].count > 0 ? score : -INFINITY;
}

static segment_rule search_rule(const rule_sample *sample, size_t segment)
{
    clause_search search = search_beside(sample, segment, nullptr);
    beam found = search_clauses(&search, CLAUSE_MOST_CONDITIONS);
    segment_rule best = {.clauses = {found.items[0].clause}, .count = 1};
    float best_score = found.items[0].score;
    if (best_score >= search.f1_worth - 3 * ALTERNATIVE_COST)
        return best;

    search.segment_size *= PART_OF_SEGMENT;
    beam parts = search_clauses(&search, EASY_CONDITIONS);
    const rule_clause *firsts[] = {&found.items[0].clause, &parts.items[0].clause, &parts.items[1].clause};
    for (size_t i = 0; i < COUNT_OF(firsts); i++) {
        segment_rule pair;
        float score = firsts[i]->count > 0 ? pair_up(sample, segment, *firsts[i], &pair) : -INFINITY;
        if (score > best_score) {
            best = pair;
            best_score = score;
        }
    }
    return best;
}

/* Marks in `picked` those of `count` customers from `first` who meet the clause. */
static void mark_customers(const binned_customers *customers, const rule_clause *clause, size_t first,
                           size_t count, uint8_t *picked)
{
    uint8_t meets[MEASURE_BLOCK];
    memset(meets, 1, count);
    for (size_t i = 0; i < clause->count; i++) {
        rule_condition condition = clause->conditions[i];
        const uint8_t *bins = customers->features[condition.feature].of_row + first;
        for (size_t row = 0; row < count; row++)
            meets[row] &= bins_have(condition.bins, bins[row]);
    }
    for (size_t row = 0; row < count; row++)
        picked[row] |= meets[row];
}

static void measure(const binned_customers *customers, size_t segment, segment_rule *rule)
{
    const partition *segments = customers->segments;
    size_t members = 0, all = 0;
    for (size_t first = 0; first < segments->rows; first += MEASURE_BLOCK) {
        size_t count = size_min(MEASURE_BLOCK, segments->rows - first);
        uint8_t picked[MEASURE_BLOCK] = {};
        for (size_t i = 0; i < rule->count; i++)
            mark_customers(customers, &rule->clauses[i], first, count, picked);
        for (size_t row = 0; row < count; row++) {
            all += picked[row];
            members += picked[row] & (segments->labels[first + row] == (int32_t)segment);
        }
    }
    rule->precision = (double)members / (double)size_max(all, 1);
    rule->recall = (double)members / (double)partition_size(segments, segment);
}

static int by_feature(const void *left, const void *right)
{
    const rule_condition *a = left, *b = right;
    return (a->feature > b->feature) - (a->feature < b->feature);
}

static void find_rule(void *context, slice s)
{
    const rule_sample *sample = context;
    segment_rule *rule = &sample->rules[s.index];
    *rule = search_rule(sample, s.index);
    for (size_t i = 0; i < rule->count; i++)
        qsort(rule->clauses[i].conditions, rule->clauses[i].count, sizeof(rule_condition), by_feature);
    measure(sample->customers, s.index, rule);
}

err_code rules_find(const binned_customers *customers, team *t, arena *a, segment_rule **out, err_info *err)
{
    size_t segment_count = customers->segments->count;
    rule_sample *sample = arena_zeroed(a, 1, sizeof *sample);
    if (!sample)
        return err_nomem(err);
    sample->customers = customers;
    sample->starts = arena_zeroed(a, segment_count + 1, sizeof *sample->starts);
    sample->features = arena_array(a, customers->feature_count, sizeof *sample->features);
    sample->rules = arena_array(a, segment_count, sizeof *sample->rules);
    TRY(arena_status(a, err));
    draw_rows(sample);
    for (size_t i = 0; i < customers->feature_count; i++)
        sample->features[i].from = arena_zeroed(a, BIN_COUNT * sample->words, sizeof(uint64_t));
    TRY(arena_status(a, err));

    TRY(parallel_for(t, customers->feature_count, 1, index_feature, sample, err));
    *out = sample->rules;
    return parallel_for(t, segment_count, 1, find_rule, sample, err);
}
