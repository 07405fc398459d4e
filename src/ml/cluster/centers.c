#include "ml/cluster/centers.h"

#include "base/instant.h"

/* Values are summed in this unit, so that the largest cannot overflow. It is a power of two, and so exact. */
constexpr double SUMMING_UNIT = 0x1p-32;

/* Sums are taken from one of the cluster's own values, so that equal values have exactly their own mean. */
typedef struct {
    double origin;
    double sums[4]; /* Rows take turns, so that a run of one cluster's does not wait on a single sum. */
    size_t count;
} running_mean;

typedef struct {
    feature_list features;
    const partition *partition;
    running_mean *means; /* For each worker: the noise's, then each cluster's, then a gap. */
    size_t stride;
    column **fields;
} averaging;

static void sum_column(const column *c, const partition *p, running_mean *means)
{
    double scratch[NUMBERS_BLOCK];
    for (size_t cluster = 0; cluster < p->count; cluster++) {
        double value = *numbers_view(c, partition_members(p, cluster)[0], 1, scratch);
        means[cluster] = (running_mean){.origin = isnan(value) ? 0 : value * SUMMING_UNIT,
                                        .count = partition_size(p, cluster)};
    }
    for (size_t first = 0; first < c->rows; first += NUMBERS_BLOCK) {
        size_t count = size_min(NUMBERS_BLOCK, c->rows - first);
        const double *values = numbers_view(c, first, count, scratch);
        const int32_t *labels = p->labels + first;
        for (size_t i = 0; i < count; i++) {
            running_mean *mean = &means[labels[i]];
            if (isnan(values[i]))
                mean->count--;
            else
                mean->sums[i % COUNT_OF(mean->sums)] += values[i] * SUMMING_UNIT - mean->origin;
        }
    }
}

static void set_center(column *field, size_t cluster, double mean)
{
    if (field->type == COLUMN_BOOLEAN)
        field->booleans[cluster] = (int8_t)(isnan(mean) ? MISSING_BOOLEAN : mean > 0.5);
    else if (field->type == COLUMN_DATETIME)
        field->integers[cluster] = isnan(mean) ? MISSING_INTEGER : llround(mean * 86400) * MICROS_PER_SECOND;
    else
        field->numbers[cluster] = mean;
}

static void average_feature(void *context, slice s)
{
    const averaging *job = context;
    const feature_profile *feature = &job->features.items[s.index];
    if (profile_is_category(feature))
        return;
    running_mean *means = job->means + s.worker * job->stride + 1;
    sum_column(feature->column, job->partition, means);
    for (size_t cluster = 0; cluster < job->partition->count; cluster++) {
        const running_mean *m = &means[cluster];
        double sum = m->sums[0] + m->sums[1] + m->sums[2] + m->sums[3];
        double mean = m->count > 0 ? (m->origin + sum / (double)m->count) / SUMMING_UNIT : NAN;
        set_center(job->fields[s.index], cluster, mean);
    }
}

static err_code push_commonest(const levels *category, const partition *p, arena *scratch, arena *a,
                               column *field, err_info *err)
{
    uint32_t *counts = arena_zeroed(scratch, category->count, sizeof *counts);
    if (!counts)
        return err_nomem(err);
    for (size_t cluster = 0; cluster < p->count; cluster++) {
        uint32_t level = partition_mix(p, cluster, category, counts).commonest;
        if (level == LEVEL_MISSING)
            column_push_missing(a, field);
        else
            column_push_text(a, field, category->names[level]);
    }
    return arena_status(a, err);
}

err_code cluster_add_centers(feature_list features, const partition *p, team *t, arena *scratch,
                             table *clusters, err_info *err)
{
    arena *a = clusters->arena;
    column *center = table_add(clusters, "center", COLUMN_STRUCT);
    for (const feature_profile *f = features.items; f < features.items + features.count; f++) {
        column *field = column_add_child(a, center, f->column->name, profile_type(f));
        TRY(arena_status(a, err));
        TRY(team_check(t, err));
        if (profile_is_category(f))
            TRY(push_commonest(&f->levels, p, scratch, a, field, err));
    }
    averaging job = {
        .features = features, .partition = p, .stride = p->count + 8, .fields = center->children};
    job.means = arena_zeroed(scratch, team_size(t) * job.stride, sizeof *job.means);
    if (!job.means)
        return err_nomem(err);
    return parallel_for(t, features.count, 1, average_feature, &job, err);
}
