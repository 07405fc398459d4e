#include "ml/segments/taming.h"

#include <float.h>
#include <stdlib.h>

#include "base/random.h"

static const char taming_table[] = "_taming";

enum { SAMPLE_ROWS = 4096, FEWEST_ROWS_TO_CLIP = 30, ROWS_PER_SLICE = 16384 };

constexpr double CLIPPED_SHARE = 0.01; /* At each end: half of the smallest segment that is wanted. */
constexpr double SKEWED = 1.0;
constexpr double MOST_NEGATIVE_SHARE = 0.15; /* An amount may be below zero, but rarely is. */

typedef struct {
    double knee, low, high;
} tamer;

static const tamer untamed = {0, -DBL_MAX, DBL_MAX};

static double tame(tamer rule, double value)
{
    double held = value < rule.low ? rule.low : value > rule.high ? rule.high : value;
    return rule.knee > 0 ? asinh(held / rule.knee) : held;
}

static int by_value(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* Gives how many of the sampled values are present. */
static size_t sorted_sample(const column *c, rng random, double out[SAMPLE_ROWS])
{
    uint32_t rows[SAMPLE_ROWS];
    size_t size = size_min(c->rows, SAMPLE_ROWS), present = 0;
    rng_sample(&random, c->rows, size, rows);
    for (size_t i = 0; i < size; i++) {
        out[present] = column_number(c, rows[i]);
        present += !isnan(out[present]);
    }
    qsort(out, present, sizeof *out, by_value);
    return present;
}

static double skewness(const double *values, size_t count, tamer rule)
{
    double tamed[SAMPLE_ROWS] = {}, cubes = 0;
    for (size_t i = 0; i < count; i++)
        tamed[i] = tame(rule, values[i]);
    moments m = moments_of(tamed, nullptr, count);
    for (size_t i = 0; i < count; i++) {
        double deviations = (tamed[i] - m.mean) / m.spread;
        cubes += deviations * deviations * deviations;
    }
    return cubes / (double)count;
}

/* The lower quartile of the positive values, so that the result is the same in cents as in euros. 0 if the
 * values are not amounts. */
static double knee_of(const double *sorted, size_t count)
{
    size_t negative = 0, positive = 0;
    for (size_t i = 0; i < count; i++) {
        negative += sorted[i] < 0;
        positive += sorted[i] > 0;
    }
    if (positive == 0 || (double)negative > MOST_NEGATIVE_SHARE * (double)count)
        return 0;
    return sorted[count - positive + positive / 4];
}

static tamer choose_tamer(const double *sorted, size_t count)
{
    if (count < FEWEST_ROWS_TO_CLIP)
        return untamed;
    size_t clipped = (size_t)ceil(CLIPPED_SHARE * (double)count);
    tamer plain = {0, sorted[clipped], sorted[count - 1 - clipped]}, logarithmic = plain;
    if (plain.low == plain.high)
        return untamed;
    logarithmic.knee = knee_of(sorted, count);
    double skew = skewness(sorted, count, plain);
    return skew > SKEWED && fabs(skewness(sorted, count, logarithmic)) < skew ? logarithmic : plain;
}

static bool is_plain_number(const column *c)
{
    return c->type == COLUMN_INTEGER || c->type == COLUMN_NUMBER;
}

/* A sex or a yes that is coded as a number must not weigh more than it would as a word. */
static bool has_two_values(const feature_profile *feature)
{
    const column *c = feature->column;
    for (size_t row = 0; row < c->rows; row++) {
        double value = column_number(c, row);
        if (value > feature->moments.min && value < feature->moments.max)
            return false;
    }
    return true;
}

typedef struct {
    const ml_spec *spec;
    feature_list features;
    feature_profile *tamed;
    double *knees, *lows, *highs;
} choosing;

static void choose_for_feature(void *context, slice s)
{
    const choosing *job = context;
    feature_profile *feature = &job->tamed[s.index];
    tamer rule = untamed;
    if (job->spec->scale == SCALE_AUTO && is_plain_number(feature->column)) {
        double sorted[SAMPLE_ROWS];
        feature->is_flag = has_two_values(feature);
        if (!feature->is_flag)
            rule = choose_tamer(sorted,
                                sorted_sample(feature->column, rng_new(job->spec->seed, s.index), sorted));
    }
    job->knees[s.index] = rule.knee;
    job->lows[s.index] = rule.low;
    job->highs[s.index] = rule.high;
}

static err_code store_rules(ml_training *training, feature_list features, feature_profile *tamed,
                            err_info *err)
{
    table *stored = draft_add_table(&training->draft, taming_table, features.count);
    column *names = table_add(stored, "name", COLUMN_TEXT), *knees = table_add(stored, "knee", COLUMN_NUMBER);
    column *lows = table_add(stored, "low", COLUMN_NUMBER), *highs = table_add(stored, "high", COLUMN_NUMBER);
    for (size_t i = 0; i < features.count; i++)
        column_push_text(training->draft.arena, names, span_of(features.items[i].column->name));
    TRY(draft_status(&training->draft, err));

    choosing job = {training->spec, features, tamed, knees->numbers, lows->numbers, highs->numbers};
    TRY(parallel_for(training->team, features.count, 1, choose_for_feature, &job, err));
    json_t *logarithmic = json_array();
    for (size_t i = 0; i < features.count; i++)
        if (knees->numbers[i] > 0)
            logarithmic = json_with_item(logarithmic, json_string(features.items[i].column->name));
    draft_metric(&training->draft, "logarithmic", logarithmic);
    return ERR_OK;
}

err_code taming_fit(ml_training *training, feature_list features, table **tamed_rows, feature_list *tamed,
                    err_info *err)
{
    arena *scratch = training->scratch;
    feature_profile *profiles = arena_copy(scratch, features.items, features.count, sizeof *profiles);
    table *rows = table_new(scratch, features.items[0].column->rows);
    for (size_t i = 0; i < features.count; i++)
        table_share(rows, features.items[i].column->name, features.items[i].column);
    TRY(arena_status(scratch, err));

    taming rules;
    TRY(store_rules(training, features, profiles, err));
    TRY(taming_open(&training->draft.artifact, &rules, err));
    TRY(taming_apply(&rules, rows, training->team, scratch, tamed_rows, err));
    for (size_t i = 0; i < features.count; i++) {
        const column *c = (*tamed_rows)->columns[i];
        if (c->values != rows->columns[i]->values)
            TRY(profile_column(c, 0, training->team, scratch, &profiles[i], err));
    }
    *tamed = (feature_list){profiles, features.count};
    return ERR_OK;
}

err_code taming_open(const ml_artifact *artifact, taming *out, err_info *err)
{
    TRY(artifact_column(artifact, taming_table, "name", COLUMN_TEXT, &out->names, err));
    TRY(artifact_column(artifact, taming_table, "knee", COLUMN_NUMBER, &out->knees, err));
    TRY(artifact_column(artifact, taming_table, "low", COLUMN_NUMBER, &out->lows, err));
    return artifact_column(artifact, taming_table, "high", COLUMN_NUMBER, &out->highs, err);
}

typedef struct {
    tamer rule;
    const column *from;
    double *to;
} taming_job;

static void tame_slice(void *context, slice s)
{
    const taming_job *job = context;
    const double *values = numbers_view(job->from, s.begin, s.end - s.begin, job->to + s.begin);
    for (size_t row = s.begin; row < s.end; row++)
        job->to[row] = tame(job->rule, values[row - s.begin]);
}

err_code taming_apply(const taming *rules, const table *rows, team *t, arena *a, table **out, err_info *err)
{
    table *tamed = table_new(a, rows->rows);
    for (size_t i = 0; i < rules->names->rows; i++) {
        const char *name = arena_string(a, column_text(rules->names, i));
        column *c = name ? table_find(rows, name) : nullptr;
        tamer rule = {rules->knees->numbers[i], rules->lows->numbers[i], rules->highs->numbers[i]};
        if (!c || !is_plain_number(c) || rule.low == untamed.low) {
            table_attach(tamed, c); /* The encoder names a feature that is absent. */
            continue;
        }
        column *changed = table_add(tamed, name, COLUMN_NUMBER);
        TRY(arena_status(a, err));
        changed->format = c->format;
        TRY(parallel_for(t, c->rows, ROWS_PER_SLICE, tame_slice, &(taming_job){rule, c, changed->numbers},
                         err));
    }
    *out = tamed;
    return arena_status(a, err);
}
