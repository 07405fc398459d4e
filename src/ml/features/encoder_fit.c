/* Chooses how each feature is scaled, centred and filled. Every scale centres, `none` too: that changes no
 * distance, and keeps a large offset, such as a Unix time's, from using up a float's few digits. */
#include <float.h>

#include "ml/features/encoder_store.h"

/* Rarer levels get no column of their own: like unseen ones, they are equally far from all the others. */
enum { MOST_ENCODED_LEVELS = 64 };

/* What marks a row's level: about half of a standard deviation of a scaled number. Two levels are then 0.7
 * deviations apart, so splitting a cluster by a category gains less than splitting it by almost any number.
 * It is the same for all levels, since dividing by a rare one's deviation would make its rows outliers. */
static const double level_weights[] = {
    [SCALE_STANDARD] = 0.5, [SCALE_ROBUST] = 0.375, [SCALE_MINMAX] = 0.125, [SCALE_NONE] = 1};

typedef struct {
    feature_list profiles;
    scale_kind scale;
    bool centred;
    double common_factor;
    double *scratch; /* For quartiles: a column's length for each worker. */
    encoded_feature *features;
} fitting;

/* Halves first, since the difference itself may overflow. */
static double half_span(double low, double high)
{
    return high / 2 - low / 2;
}

static double factor_for(double half_spread)
{
    return half_spread > 0 ? fmin(0.5 / half_spread, DBL_MAX) : 1;
}

static void fit_number(const fitting *job, const feature_profile *profile, size_t worker,
                       encoded_feature *feature)
{
    const moments *m = &profile->moments;
    feature->fill = m->mean;
    feature->factor = job->common_factor;
    if (feature->type == COLUMN_BOOLEAN || profile->is_flag) {
        feature->fill = m->mean > m->min / 2 + m->max / 2 ? m->max : m->min;
        if (job->scale != SCALE_NONE) /* As far apart as two levels of a category. */
            feature->factor = M_SQRT2 * level_weights[job->scale] * factor_for(half_span(m->min, m->max));
    } else if (job->scale == SCALE_STANDARD) {
        feature->factor = factor_for(m->spread / 2);
    } else if (job->scale == SCALE_MINMAX) {
        feature->factor = factor_for(half_span(m->min, m->max));
    } else if (job->scale == SCALE_ROBUST) {
        quartiles q = numbers_quartiles(profile->column, job->scratch + worker * profile->column->rows);
        feature->fill = q.median;
        feature->factor = factor_for(q.upper > q.lower ? half_span(q.lower, q.upper) : m->spread / 2);
    }
    feature->offset = job->centred ? feature->fill * feature->factor : 0;
}

static void fit_feature(void *context, slice s)
{
    const fitting *job = context;
    const feature_profile *profile = &job->profiles.items[s.index];
    encoded_feature *feature = &job->features[s.index];
    *feature = (encoded_feature){.name = profile->column->name,
                                 .type = profile_type(profile),
                                 .format = profile->column->format,
                                 .width = 1};
    if (profile_is_category(profile)) {
        feature->width = size_min(profile->levels.count, MOST_ENCODED_LEVELS);
        feature->factor = level_weights[job->scale] * job->common_factor;
    } else {
        fit_number(job, profile, s.worker, feature);
    }
}

/* Unscaled values that a float cannot square are all multiplied by one power of ten, which keeps the shape
 * of the data. It is 1 for any ordinary data. */
static double common_factor(feature_list profiles, bool centred)
{
    double reach = 0, largest = 0;
    for (const feature_profile *p = profiles.items; p < profiles.items + profiles.count; p++) {
        double size = profile_is_category(p) ? 1 : fmax(fabs(p->moments.min), fabs(p->moments.max));
        bool counts_whole = profile_is_category(p) || !centred;
        reach = fmax(reach, counts_whole ? size : half_span(p->moments.min, p->moments.max));
        largest = fmax(largest, size);
    }
    if (reach == 0 || (reach > 1e-12 && reach < ENCODED_MAX / 2))
        return 1;
    double factor = pow(10, fmin(-ceil(log10(reach)), DBL_MAX_10_EXP));
    return isfinite(largest * factor) ? factor : 1;
}

static void warn_of_losses(const fitting *job, ml_draft *draft)
{
    size_t missing = 0;
    const feature_profile *emptiest = job->profiles.items;
    for (size_t i = 0; i < job->profiles.count; i++) {
        const feature_profile *p = &job->profiles.items[i];
        missing += p->column->rows - p->present;
        emptiest = p->present < emptiest->present ? p : emptiest;
        if (p->levels.count > MOST_ENCODED_LEVELS)
            draft_warn(draft, "'%s' has %zu categories, and only the %d commonest are told apart.",
                       p->column->name, p->levels.count, MOST_ENCODED_LEVELS);
    }
    if (missing > 0)
        draft_warn(draft,
                   "Missing values were filled with their column's typical one: %zu in all, %zu in '%s'.",
                   missing, emptiest->column->rows - emptiest->present, emptiest->column->name);
    if (job->common_factor != 1 && job->centred)
        draft_warn(draft, "The values are of an extreme size, so all distances are multiplied by %g.",
                   job->common_factor);
}

err_code encoder_fit(ml_training *training, feature_list features, encoder_options options, encoder *out,
                     err_info *err)
{
    fitting job = {.profiles = features, .scale = options.scale, .centred = options.metric != METRIC_COSINE};
    if (options.metric == METRIC_COSINE)
        job.scale = SCALE_NONE;
    else if (options.metric == METRIC_HAVERSINE)
        job.scale = SCALE_ROBUST; /* Only for its medians: a mean longitude may lie across the globe. */
    else if (options.scale == SCALE_AUTO)
        job.scale = SCALE_STANDARD;
    job.common_factor = job.scale == SCALE_NONE ? common_factor(features, job.centred) : 1;

    arena *scratch = arena_child(training->scratch);
    if (!scratch)
        return err_nomem(err);
    size_t sorted_rows = job.scale == SCALE_ROBUST ? features.items[0].column->rows : 0;
    job.scratch = arena_array(scratch, sorted_rows * team_size(training->team), sizeof *job.scratch);
    job.features = arena_array(scratch, features.count, sizeof *job.features);
    TRY(arena_status(scratch, err));
    TRY(parallel_for(training->team, features.count, 1, fit_feature, &job, err));

    encoder fitted = {.features = job.features, .feature_count = features.count, .metric = options.metric};
    encoder_store(&fitted, features, &training->draft);
    warn_of_losses(&job, &training->draft);
    arena_free(scratch);
    TRY(draft_status(&training->draft, err));
    TRY(encoder_open(&training->draft.artifact, training->scratch, out, err));
    out->keeps_residues = options.keeps_residues;
    return features_check_width(out->width, training->spec->limits.features, err);
}
