#include "ml/segments/traits.h"

#include "base/instant.h"
#include "base/json.h"
#include "ml/segments/wording.h"

enum { FEWEST_SHOWN = 3, MOST_SHOWN = 5, GATHER_BLOCK = 4096 };
static const double LEAST_SHOWN_STRENGTH = 0.1;

typedef struct {
    const binned_customers *customers;
    trait *traits;
    double *scratch; /* Room for all rows, for each worker. */
} trait_search;

static size_t count_present(const uint32_t sizes[BIN_COUNT])
{
    size_t present = 0;
    for (size_t bin = 0; bin < BIN_MISSING; bin++)
        present += sizes[bin];
    return present;
}

/* Copies a segment's values in `bins`, and gives their number. Listing their rows first lets the loads, which
 * miss the cache, overlap. */
static size_t gather(const binned_feature *feature, bin_set bins, const partition *segments, size_t segment,
                     double *values)
{
    bool is_everyone = segment == segments->count;
    const uint32_t *members = partition_members(segments, segment);
    size_t rows = is_everyone ? segments->rows : partition_size(segments, segment), count = 0;
    uint32_t found[GATHER_BLOCK] = {};
    for (size_t first = 0; first < rows; first += GATHER_BLOCK) {
        size_t end = size_min(rows, first + GATHER_BLOCK), listed = 0;
        for (size_t i = first; i < end; i++) {
            uint32_t row = is_everyone ? (uint32_t)i : members[i];
            found[listed] = row;
            listed += bins_have(bins, feature->of_row[row]);
        }
        for (size_t i = 0; i < listed; i++)
            values[count++] = column_number(feature->profile->column, found[i]);
    }
    return count;
}

/* The median of a segment, or of everyone for the number after the last. The sizes of the bins tell which
 * hold the middle, so only their values are looked at. */
static double find_median(const binned_feature *feature, const partition *segments, size_t segment,
                          double *values)
{
    const uint32_t *sizes = feature->sizes[segment];
    size_t present = count_present(sizes), lower = (present - 1) / 2, upper = present / 2;
    size_t skipped = 0;
    bin_set middle = 0;
    for (size_t bin = 0, below = 0; below <= upper; below += sizes[bin++]) {
        if (below + sizes[bin] <= lower)
            skipped += sizes[bin];
        else
            middle |= bins_only(bin);
    }
    size_t count = gather(feature, middle, segments, segment, values);
    double median = numbers_at_rank(values, count, (double)(lower + upper) / 2 - (double)skipped);
    return feature->profile->column->type == COLUMN_DATETIME ? median / (double)MICROS_PER_DAY : median;
}

static double rank_lean(const uint32_t *sizes, const uint32_t *overall)
{
    double everyone = (double)count_present(overall), below = 0, sum = 0;
    for (size_t bin = 0; bin < BIN_MISSING; bin++) {
        double above = everyone - below - overall[bin];
        sum += sizes[bin] * (below - above);
        below += overall[bin];
    }
    return sum / everyone / (double)count_present(sizes);
}

static void find_level(const uint32_t *sizes, const uint32_t *overall, trait *it)
{
    double members = (double)count_present(sizes), everyone = (double)count_present(overall);
    it->lean = -1;
    for (size_t bin = 0; bin < size_min(it->feature->count, BIN_RARE_LEVELS); bin++) {
        double share = sizes[bin] / members, overall_share = overall[bin] / everyone;
        if (share - overall_share > it->lean) {
            it->lean = share - overall_share;
            it->level = bin;
            it->share = share;
            it->overall_share = overall_share;
        }
    }
}

static void compare_feature(void *context, slice s)
{
    const trait_search *search = context;
    const partition *segments = search->customers->segments;
    const binned_feature *feature = &search->customers->features[s.index];
    const uint32_t *overall = feature->sizes[segments->count];
    double *scratch = search->scratch + s.worker * segments->rows;
    bool has_median = feature->is_ordered && count_present(overall) > 0;
    double overall_median = has_median ? find_median(feature, segments, segments->count, scratch) : 0;

    for (size_t segment = 0; segment < segments->count; segment++) {
        trait *it = &search->traits[segment * search->customers->feature_count + s.index];
        *it = (trait){.feature = feature, .is_known = count_present(feature->sizes[segment]) > 0};
        if (it->is_known && feature->is_ordered) {
            it->lean = rank_lean(feature->sizes[segment], overall);
            it->median = find_median(feature, segments, segment, scratch);
            it->overall_median = overall_median;
        } else if (it->is_known) {
            find_level(feature->sizes[segment], overall, it);
        }
    }
}

err_code traits_find(const binned_customers *customers, team *t, arena *a, trait **out, err_info *err)
{
    const partition *segments = customers->segments;
    trait_search search = {customers,
                           arena_array(a, segments->count * customers->feature_count, sizeof(trait)),
                           arena_array(a, team_size(t) * segments->rows, sizeof(double))};
    if (!search.traits || !search.scratch)
        return err_nomem(err);
    *out = search.traits;
    return parallel_for(t, customers->feature_count, 1, compare_feature, &search, err);
}

double trait_strength(const trait *it)
{
    if (!it->feature->is_ordered)
        return fmax(it->lean, 0);
    bool shows = it->lean > 0 ? it->median > it->overall_median : it->median < it->overall_median;
    return shows ? fabs(it->lean) : 0;
}

/* Showing them. */

static json_t *trait_text(const trait *it)
{
    buffer text = {};
    buffer_printf(&text, "%s: ", it->feature->profile->column->name);
    if (it->feature->is_ordered) {
        wording_rounded(it->feature, it->median, &text);
        buffer_append_string(&text, ", against ");
        wording_rounded(it->feature, it->overall_median, &text);
    } else {
        span level = wording_level(it->feature, it->level);
        buffer_append(&text, level.data, level.size);
        buffer_printf(&text, " for %.0f%%, against %.0f%%", 100 * it->share, 100 * it->overall_share);
    }
    buffer_append_string(&text, " overall");
    json_t *string = text.failed ? nullptr : json_stringn(text.data, text.size);
    buffer_destroy(&text);
    return string;
}

static json_t *median_json(const trait *it, double median)
{
    if (it->feature->profile->column->type == COLUMN_DATETIME)
        return json_instant(llround(median * 86400) * MICROS_PER_SECOND);
    return json_number_or_null(median);
}

static json_t *level_json(const binned_feature *feature, size_t bin)
{
    span level = wording_level(feature, bin);
    return profile_is_category(feature->profile) ? json_stringn(level.data, level.size) : json_boolean(bin);
}

/* For a category `overall` is the commonest level, and both shares are those of `value`. */
static json_t *trait_json(const trait *it)
{
    const binned_feature *feature = it->feature;
    json_t *object = json_with(json_object(), "feature", json_string(feature->profile->column->name));
    if (feature->is_ordered) {
        object = json_with(object, "value", median_json(it, it->median));
        object = json_with(object, "overall", median_json(it, it->overall_median));
    } else {
        bool is_mostly_true = !profile_is_category(feature->profile) && feature->profile->moments.mean > 0.5;
        object = json_with(object, "value", level_json(feature, it->level));
        object = json_with(object, "overall", level_json(feature, is_mostly_true ? 1 : 0));
        object = json_with(object, "share", json_real(it->share));
        object = json_with(object, "overall_share", json_real(it->overall_share));
    }
    return json_with(object, "text", trait_text(it));
}

/* The strongest few of one segment's. An average segment still shows some, to say how average it is. */
static json_t *strongest_json(const trait *traits, size_t count, bool *is_shown)
{
    json_t *list = json_array();
    memset(is_shown, 0, count * sizeof *is_shown);
    for (size_t shown = 0; shown < MOST_SHOWN; shown++) {
        const trait *best = nullptr;
        for (size_t i = 0; i < count; i++)
            if (traits[i].is_known && !is_shown[i] &&
                (!best || trait_strength(&traits[i]) > trait_strength(best)))
                best = &traits[i];
        if (!best || (shown >= FEWEST_SHOWN && trait_strength(best) < LEAST_SHOWN_STRENGTH))
            break;
        is_shown[best - traits] = true;
        list = json_with_item(list, trait_json(best));
    }
    return list;
}

err_code traits_add(const binned_customers *customers, const trait *traits, arena *scratch, table *out,
                    err_info *err)
{
    size_t count = customers->feature_count;
    column *c = table_add(out, "traits", COLUMN_JSON);
    bool *is_shown = arena_array(scratch, count, sizeof *is_shown);
    if (!is_shown)
        return err_nomem(err);
    for (size_t segment = 0; segment < customers->segments->count; segment++) {
        json_t *list = json_in(scratch, strongest_json(traits + segment * count, count, is_shown));
        const char *text = list ? json_text(scratch, list) : nullptr;
        if (!text)
            return err_nomem(err);
        column_push_text(out->arena, c, span_of(text));
    }
    return arena_status(out->arena, err);
}
