#include "ml/lineage/likeness.h"

enum { SAMPLED_ROWS = 4099 };

/* What a different category adds to a squared distance. It is little, since the commonest one can flip. */
constexpr double CATEGORY_GAP = 0.25;

/* A centre that has gone further than this part of the way to a neighbour's is another group's. */
constexpr double FURTHEST_DRIFT = 0.75;

/* Points are the old centres, then the new ones. Distances are squared. */
struct likeness {
    size_t old_count, count;
    size_t width, stride;
    double *values; /* `stride` for each point, of which `width` are used. */
    bool *is_category;
    double *room; /* The distance from each point to the nearest of its own version. */
};

static double deviation_of(const column *c)
{
    size_t sampled = size_min(c->rows, SAMPLED_ROWS);
    double count = 0, mean = 0, squares = 0;
    for (size_t i = 0; i < sampled; i++) {
        double value = column_number(c, i * c->rows / sampled);
        if (isnan(value))
            continue;
        double step = value - mean;
        count++;
        mean += step / count;
        squares += step * (value - mean);
    }
    return count > 0 ? sqrt(squares / count) : 0;
}

static double unit_of(const column *feature, const table *data, const table *rows)
{
    const column *source = table_find(data, feature->name);
    if (!source)
        source = table_find(rows, feature->name);
    double unit = source && source->type != COLUMN_TEXT ? deviation_of(source) : 0;
    return unit > 0 ? unit : deviation_of(feature);
}

/* With `levels` the feature is a category, and its values are their numbers there. */
static void add_feature(likeness *l, const column *old, const column *young, dictionary *levels, double unit)
{
    for (size_t point = 0; point < l->count; point++) {
        const column *c = point < l->old_count ? old : young;
        size_t row = point < l->old_count ? point : point - l->old_count;
        l->values[point * l->stride + l->width] =
            levels ? (double)dictionary_add(levels, column_key(c, row)) : column_number(c, row) / unit;
    }
    l->is_category[l->width++] = levels != nullptr;
}

/* Stops early once it is past `limit`. A missing value counts for nothing. */
static double distance_of(const likeness *l, size_t first, size_t second, double limit)
{
    const double *a = l->values + first * l->stride, *b = l->values + second * l->stride;
    double sum = 0;
    for (size_t i = 0; i < l->width && sum <= limit; i++) {
        double gap = (a[i] - b[i]) * (a[i] - b[i]);
        if (gap > 0)
            sum += l->is_category[i] ? CATEGORY_GAP : gap;
    }
    return sum;
}

static void measure_room(void *context, slice s)
{
    likeness *l = context;
    for (size_t point = s.begin; point < s.end; point++) {
        bool is_old = point < l->old_count;
        size_t end = is_old ? l->old_count : l->count;
        double nearest = INFINITY;
        for (size_t other = is_old ? 0 : l->old_count; other < end; other++) {
            double distance = distance_of(l, point, other, nearest);
            if (other != point && distance < nearest)
                nearest = distance;
        }
        l->room[point] = nearest;
    }
}

err_code likeness_new(const generation *old, const generation *young, const table *data, team *t, arena *a,
                      const likeness **out, err_info *err)
{
    size_t count = old->count + young->count, features = young->centers->child_count;
    likeness *l = arena_array(a, 1, sizeof *l);
    dictionary *levels = dictionary_new(a, 0);
    if (!l || !levels)
        return err_nomem(err);
    *l = (likeness){.old_count = old->count,
                    .count = count,
                    .stride = features,
                    .values = arena_array(a, count * features, sizeof *l->values),
                    .is_category = arena_array(a, features, sizeof *l->is_category),
                    .room = arena_array(a, count, sizeof *l->room)};
    TRY(arena_status(a, err));
    for (size_t i = 0; i < features; i++) {
        const column *feature = young->centers->children[i], *before = generation_feature(old, feature);
        bool is_category = feature->type == COLUMN_TEXT || feature->type == COLUMN_BOOLEAN;
        double unit = is_category ? 1 : unit_of(feature, data, young->rows);
        if (before && unit > 0)
            add_feature(l, before, feature, is_category ? levels : nullptr, unit);
    }
    TRY(arena_status(a, err));
    *out = l->width > 0 ? l : nullptr;
    return parallel_for(t, count, 64, measure_room, l, err);
}

double likeness_of(const likeness *l, size_t old_group, size_t young_group)
{
    size_t young_point = l->old_count + young_group;
    double room = l->room[old_group] < l->room[young_point] ? l->room[old_group] : l->room[young_point];
    double limit = room * FURTHEST_DRIFT * FURTHEST_DRIFT;
    double distance = distance_of(l, old_group, young_point, limit);
    return distance < limit ? 1 - distance / limit : 0;
}
