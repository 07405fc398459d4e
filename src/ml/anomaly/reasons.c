#include "ml/anomaly/reasons.h"

#include "base/instant.h"
#include "base/random.h"
#include "base/text.h"
#include "table/write.h"

static const char exemplars_table[] = "_exemplars";

enum { MOST_EXEMPLARS = 4096, MOST_EXEMPLAR_VALUES = 1 << 20, COMPARED = 9, MOST_REASONS = 3 };

/* A feature with a smaller share explains nothing. */
constexpr double LEAST_SHARE = 0.02;

err_code exemplars_store(ml_training *training, matrix x, const uint32_t *ordinary, size_t count,
                         err_info *err)
{
    size_t size = size_min(count, size_min(MOST_EXEMPLARS, MOST_EXEMPLAR_VALUES / x.cols + 1));
    uint32_t *rows = arena_array(training->scratch, size, sizeof *rows);
    if (!rows)
        return err_nomem(err);
    rng random = rng_new(training->spec->seed, 0);
    rng_sample(&random, count, size, rows);
    for (size_t i = 0; i < size; i++)
        rows[i] = ordinary[rows[i]];
    matrix sample = matrix_take(training->scratch, x, rows, size);
    if (!sample.values)
        return err_nomem(err);
    draft_add_matrix(&training->draft, exemplars_table, sample);
    return draft_status(&training->draft, err);
}

err_code exemplars_open(const ml_artifact *artifact, size_t cols, team *t, arena *a, exemplars *out,
                        err_info *err)
{
    TRY(artifact_matrix(artifact, exemplars_table, cols, a, &out->rows, err));
    return neighbors_build(out->rows, t, a, &out->index, err);
}

/* One row beside the exemplars that are nearest to it. */
typedef struct {
    const explanation *subject;
    size_t row;
    const uint32_t *nearest;
    size_t count;
} comparison;

typedef struct {
    size_t feature;
    double share;
} reason;

static float median_of_nearest(const comparison *c, size_t col)
{
    float sorted[COMPARED] = {};
    for (size_t i = 0; i < c->count; i++) {
        float value = matrix_row(c->subject->exemplars.rows, c->nearest[i])[col];
        size_t at = i;
        for (; at > 0 && sorted[at - 1] > value; at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = value;
    }
    return sorted[c->count / 2];
}

/* A value that was filled in is no reason. */
static double squared_gap(const comparison *c, size_t number)
{
    const encoded_feature *feature = &c->subject->encoder->features[number];
    if (c->subject->rows->has_gaps && column_is_missing(c->subject->rows->inputs[number].column, c->row))
        return 0;
    const float *own = matrix_row(c->subject->rows->x, c->row);
    const uint32_t *of_row = c->subject->rows->inputs[number].levels;

    /* An unseen level has no column in which it could differ. */
    double sum = of_row && of_row[c->row] == LEVEL_UNSEEN ? feature->factor * feature->factor : 0;
    for (size_t col = feature->first; col < feature->first + feature->width; col++) {
        double gap = (double)own[col] - median_of_nearest(c, col);
        sum += gap * gap;
    }
    return sum;
}

/* Both kinds of part are surprises, the negative logarithms of chances, so that they can be added. */
static double weigh_features(const comparison *c, double *weights)
{
    const rarity *rare = c->subject->rarity;
    double gaps = 0, total = 0, plain_surprise = 1, least_factor = 1 / (1 + (double)rare->plain_scores.count);
    if (rare->plain_scores.count > 0) {
        size_t higher = ranking_count_from(rare->plain_scores, c->subject->plain_scores[c->row]);
        plain_surprise = 1e-3 - log(ranking_p_value(rare->plain_scores, higher));
    }
    for (size_t i = 0; i < rare->feature_count; i++) {
        weights[i] = squared_gap(c, i);
        gaps += weights[i];
    }
    for (size_t i = 0; i < rare->feature_count; i++) {
        double factor = rarity_factor(rare, c->subject->rows, i, c->row);
        weights[i] = gaps > 0 ? plain_surprise * weights[i] / gaps : 0;
        weights[i] -= factor < 1 ? log(fmax(factor, least_factor)) : 0;
        total += weights[i];
    }
    return total;
}

static size_t choose_reasons(const comparison *c, double *weights, reason out[MOST_REASONS])
{
    double total = weigh_features(c, weights);
    size_t count = 0;
    for (; count < MOST_REASONS; count++) {
        size_t best = 0;
        for (size_t i = 1; i < c->subject->encoder->feature_count; i++)
            best = weights[i] > weights[best] ? i : best;
        if (weights[best] <= (count > 0 ? LEAST_SHARE * total : 0))
            break;
        out[count] = (reason){best, round(weights[best] / total * 1000) / 1000};
        weights[best] = 0;
    }
    return count;
}

/* The nearest rows' usual level or, if that is the row's own or there is none, the commonest of all. */
static size_t typical_level(const comparison *c, size_t number)
{
    const encoded_feature *feature = &c->subject->encoder->features[number];
    for (size_t level = 0; level < feature->width; level++)
        if (median_of_nearest(c, feature->first + level) > 0 &&
            level != c->subject->rows->inputs[number].levels[c->row])
            return level;
    return 0;
}

static void write_typical(const comparison *c, size_t number, buffer *out)
{
    const encoded_feature *feature = &c->subject->encoder->features[number];
    if (feature->type == COLUMN_TEXT) {
        text_append_json(column_text(feature->level_names, feature->first_level + typical_level(c, number)),
                         out);
        return;
    }
    double value = encoder_decode(feature, median_of_nearest(c, feature->first));
    column typical = {.type = feature->type, .rows = 1, .numbers = &value};
    int8_t truth = (int8_t)(value > 0.5);
    int64_t instant = feature->type == COLUMN_DATETIME ? llround(value * 86400) * MICROS_PER_SECOND : 0;
    if (feature->type == COLUMN_BOOLEAN)
        typical.booleans = &truth;
    else if (feature->type == COLUMN_DATETIME)
        typical.integers = &instant;
    column_write_json(&typical, 0, out);
}

static void push_reason(const comparison *c, reason why, arena *a, column *item, buffer *text)
{
    column **fields = item->children;
    column_push_text(a, fields[0], span_of(c->subject->encoder->features[why.feature].name));
    text->size = 0;
    column_write_json(c->subject->rows->inputs[why.feature].column, c->row, text);
    column_push_text(a, fields[1], buffer_span(text));
    text->size = 0;
    write_typical(c, why.feature, text);
    column_push_text(a, fields[2], buffer_span(text));
    column_push_number(a, fields[3], why.share);
    column_end_row(a, item);
}

/* Gives the list, whose offsets are all 0. */
static column *add_empty_reasons(table *answers)
{
    arena *a = answers->arena;
    column *list = table_add(answers, "reasons", COLUMN_LIST);
    column *item = column_add_child(a, list, "reason", COLUMN_STRUCT);
    column_add_child(a, item, "feature", COLUMN_TEXT);
    column_add_child(a, item, "value", COLUMN_JSON);
    column_add_child(a, item, "typical", COLUMN_JSON);
    column_add_child(a, item, "share", COLUMN_NUMBER);
    size_t *ends = arena_zeroed(a, answers->rows + 1, sizeof *ends);
    if (arena_failed(a))
        return nullptr;
    list->optional = true;
    list->offsets = ends;
    list->rows = answers->rows;
    return list;
}

static err_code push_all(const explanation *subject, neighbor_lists nearest, double *weights, arena *a,
                         column *list, err_info *err)
{
    buffer text = {};
    comparison c = {.subject = subject, .nearest = nearest.rows, .count = nearest.k};
    for (; c.row < list->rows; c.row++) {
        if (!subject->wanted || subject->wanted[c.row]) {
            reason chosen[MOST_REASONS];
            size_t count = choose_reasons(&c, weights, chosen);
            for (size_t i = 0; i < count; i++)
                push_reason(&c, chosen[i], a, list->children[0], &text);
            c.nearest += nearest.k;
        }
        list->offsets[c.row + 1] = list->children[0]->rows;
    }
    err_code code = buffer_status(&text, err);
    buffer_destroy(&text);
    return code == ERR_OK ? arena_status(a, err) : code;
}

/* A value beyond all ordinary ones would pull the search to the most extreme of them, which are not typical.
 * So it is put at the centre, and the row's other values find its like. */
static void center_wild_values(const kd_tree *ordinary, matrix queries)
{
    const float *low = kd_low(ordinary, 0), *high = kd_high(ordinary, 0);
    for (size_t row = 0; row < queries.rows; row++) {
        float *values = matrix_row(queries, row);
        for (size_t col = 0; col < queries.cols; col++)
            values[col] = values[col] < low[col] || values[col] > high[col] ? 0 : values[col];
    }
}

err_code reasons_add(const explanation *subject, team *t, arena *scratch, table *answers, err_info *err)
{
    column *list = add_empty_reasons(answers);
    uint32_t *rows = arena_array(scratch, answers->rows, sizeof *rows);
    if (!list || !rows)
        return err_nomem(err);
    size_t count = 0;
    for (size_t row = 0; row < answers->rows; row++)
        if (!subject->wanted || subject->wanted[row])
            rows[count++] = (uint32_t)row;
    if (count == 0)
        return ERR_OK;

    matrix queries = matrix_take(scratch, subject->rows->x, rows, count);
    double *weights = arena_zeroed(scratch, subject->encoder->feature_count, sizeof *weights);
    if (!queries.values || !weights)
        return err_nomem(err);
    center_wild_values(neighbors_tree(subject->exemplars.index), queries);
    neighbor_lists nearest;
    TRY(neighbors_search(subject->exemplars.index, queries, COMPARED, t, scratch, &nearest, err));
    return push_all(subject, nearest, weights, answers->arena, list, err);
}

err_code exemplars_erase(ml_erasing *erasing, matrix x, err_info *err)
{
    return erasing_drop_points(erasing, x, exemplars_table, (const char *[]){nullptr}, err);
}
