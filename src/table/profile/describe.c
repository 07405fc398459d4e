/* A profile as the JSON that users read. */
#include <stdlib.h>

#include "base/instant.h"
#include "table/profile/column_profile.h"

enum { COMMONEST_SHOWN = 10, FEW_INTEGERS = 100 };

/* Doubles below this that are whole print in full. */
constexpr double WHOLE_BELOW = 0x1p53;

static json_t *integer_json(column_type type, int64_t value)
{
    return type == COLUMN_DATETIME ? json_instant(value) : json_integer(value);
}

/* A place on the column's scale. Times stay within the years that RFC 3339 can spell. */
static json_t *point_json(column_type type, double value)
{
    const double first_instant = -62135596800e6, last_instant = 253402300799e6;
    if (type == COLUMN_DATETIME)
        return json_instant(llround(fmin(fmax(value, first_instant), last_instant)));
    if (value == floor(value) && fabs(value) < WHOLE_BELOW)
        return json_integer((json_int_t)value);
    return json_number_or_null(value);
}

static json_t *points_json(column_type type, const double *values, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        list = json_with_item(list, point_json(type, values[i]));
    return list;
}

/* Counts. */

static uint64_t count_distinct(const column_profile *p)
{
    if (column_profile_is_exact(p))
        return p->tally.count;
    uint8_t registers[DISTINCT_SIZE_MAX];
    distinct_sketch all = {memcpy(registers, p->untallied.registers, p->untallied.size), p->untallied.size};
    for (size_t i = 0; i < p->tally.count; i++)
        distinct_add(&all, p->tally.entries[i].key);
    return (uint64_t)fmin(round(distinct_estimate(&all)), (double)p->present);
}

static json_t *entry_json(const column_profile *p, size_t index)
{
    const tally_entry *entry = &p->tally.entries[index];
    span text = tally_label(&p->tally, index);
    json_t *value;
    if (p->type == COLUMN_TEXT)
        value = json_stringn(text.data, text.size);
    else if (p->type == COLUMN_BOOLEAN)
        value = json_boolean(entry->key);
    else
        value = json_integer((json_int_t)entry->key);
    json_t *pair = json_with(json_object(), "value", value);
    return json_with(pair, "count", json_integer((json_int_t)entry->count));
}

/* Of values that are equally common, the one that came first leads. */
static json_t *commonest_json(const column_profile *p)
{
    const tally_entry *entries = p->tally.entries;
    size_t best[COMMONEST_SHOWN + 1], count = 0;
    for (size_t i = 0; i < p->tally.count; i++) {
        size_t place = count;
        for (; place > 0 && entries[best[place - 1]].count < entries[i].count; place--)
            best[place] = best[place - 1];
        best[place] = i;
        count = size_min(count + 1, COMMONEST_SHOWN);
    }
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        list = json_with_item(list, entry_json(p, best[i]));
    return list;
}

static json_t *histogram_json(column_type type, const distribution *d)
{
    histogram h = {.bins = 1, .counts = {d->moments.count}, .edges = {d->moments.min, d->moments.max}};
    if (d->moments.min < d->moments.max)
        grid_histogram(&d->grid, d->moments.max, &h);
    json_t *counts = json_array();
    for (size_t i = 0; i < h.bins; i++)
        counts = json_with_item(counts, json_integer((json_int_t)h.counts[i]));
    json_t *object = json_with(json_object(), "edges", points_json(type, h.edges, h.bins + 1));
    return json_with(object, "counts", counts);
}

/* Quartiles. */

typedef struct {
    double value;
    uint64_t count;
} run;

static int compare_runs(const void *a, const void *b)
{
    double left = ((const run *)a)->value, right = ((const run *)b)->value;
    return (left > right) - (left < right);
}

static double value_at_rank(const run *sorted, size_t count, uint64_t rank)
{
    size_t i = 0;
    for (; i + 1 < count && rank >= sorted[i].count; i++)
        rank -= sorted[i].count;
    return sorted[i].value;
}

static double between(double low, double high, double share)
{
    return low == high ? low : low * (1 - share) + high * share;
}

/* `runs` has room for the tally. */
static void tallied_quartiles(const column_profile *p, run *runs, double out[3])
{
    size_t count = p->tally.count;
    for (size_t i = 0; i < count; i++)
        runs[i] = (run){key_number(p->type, p->tally.entries[i].key), p->tally.entries[i].count};
    qsort(runs, count, sizeof *runs, compare_runs);
    for (uint64_t i = 0; i < 3; i++) {
        uint64_t quarters = (p->present - 1) * (i + 1), rank = quarters / 4;
        out[i] = between(value_at_rank(runs, count, rank), value_at_rank(runs, count, rank + 1),
                         (double)(quarters % 4) / 4);
    }
}

/* The grid tells for sure which bin holds a rank, and the sample where in that bin it lies. */
static double sketched_quantile(const distribution *d, double share, run *runs)
{
    const grid *g = &d->grid;
    double rank = share * (double)(d->moments.count - 1);
    size_t bin = 0, count = 0;
    for (; bin + 1 < g->bins && rank >= (double)g->counts[bin]; bin++)
        rank -= (double)g->counts[bin];
    for (size_t i = 0; i < d->sample.count; i++) {
        double value = d->sample.values[i];
        if (value >= g->edges[bin] && value < g->edges[bin + 1])
            runs[count++] = (run){value, 1};
    }
    double within = fmin(rank / (double)g->counts[bin], 1);
    if (count == 0)
        return between(fmax(g->edges[bin], d->moments.min), fmin(g->edges[bin + 1], d->moments.max), within);
    qsort(runs, count, sizeof *runs, compare_runs);
    return value_at_rank(runs, count, (uint64_t)(within * (double)count));
}

/* Columns. */

/* It uses up `p`. */
static json_t *with_distribution(json_t *entry, column_profile *p)
{
    double quartiles[3];
    bool is_exact = column_profile_is_exact(p);
    run *runs = arena_array(p->tally.arena, p->tally.room, sizeof *runs);
    if (runs && is_exact)
        tallied_quartiles(p, runs, quartiles);
    if (!runs || !column_profile_sketch(p))
        return json_with(entry, "quartiles", nullptr);
    const distribution *d = p->distribution;
    for (size_t i = 0; !is_exact && i < 3; i++)
        quartiles[i] = sketched_quantile(d, (double)(i + 1) / 4, runs);

    column_type type = p->type;
    bool is_real = type == COLUMN_NUMBER;
    double unit = type == COLUMN_DATETIME ? (double)MICROS_PER_SECOND : 1;
    entry =
        json_with(entry, "min", is_real ? point_json(type, d->moments.min) : integer_json(type, d->least));
    entry =
        json_with(entry, "max", is_real ? point_json(type, d->moments.max) : integer_json(type, d->greatest));
    entry = json_with(entry, "mean", point_json(type, d->moments.mean));
    entry = json_with(entry, "deviation", json_number_or_null(moments_deviation(&d->moments) / unit));
    entry = json_with(entry, "quartiles", points_json(type, quartiles, 3));
    return json_with(entry, "histogram", histogram_json(type, d));
}

static json_t *column_json(const column_profile *stored, const column *c, size_t rows, arena *scratch)
{
    column_profile p = column_profile_empty(scratch, stored ? stored->tally.room : TALLY_ROOM_MAX);
    if (stored)
        column_profile_merge(&p, stored);
    column_profile_widen(&p, c->type);
    if (arena_failed(scratch))
        return nullptr;
    bool is_exact = column_profile_is_exact(&p);
    json_t *entry = json_pack("{s:s, s:s, s:I, s:I, s:b}", "name", c->name, "type", column_type_name(c->type),
                              "missing", (json_int_t)(rows - p.present), "distinct",
                              (json_int_t)count_distinct(&p), "distinct_exact", is_exact);
    bool is_category = p.type == COLUMN_TEXT || p.type == COLUMN_BOOLEAN;
    if (is_category || (p.type == COLUMN_INTEGER && is_exact && p.tally.count <= FEW_INTEGERS))
        entry = json_with(entry, "commonest", commonest_json(&p));
    return is_category || p.present == 0 ? entry : with_distribution(entry, &p);
}

err_code profile_describe(const profile *p, const table *schema, size_t rows, arena *a, json_t **out,
                          err_info *err)
{
    json_t *entries = json_array();
    for (size_t i = 0; entries && i < schema->column_count; i++) {
        const column *c = schema->columns[i];
        size_t index = dictionary_find(p->names, span_of(c->name));
        const column_profile *stored = index == NOT_FOUND ? nullptr : &p->columns[index];
        arena *scratch = arena_new();
        entries = json_with_item(entries, scratch ? column_json(stored, c, rows, scratch) : nullptr);
        arena_free(scratch);
    }
    *out = json_in(a, entries);
    return *out ? ERR_OK : err_nomem(err);
}
