#include "ml/cluster/partition.h"

enum { MOST_SLICES = 16, LEAST_SLICE_ROWS = 32768, COUNTS_PER_CACHE_LINE = 16 };

/* A counting sort. Each slice counts its own rows, and then places them. */
typedef struct {
    partition *partition;
    uint32_t *cursors;
    size_t stride;
} sorting;

/* The noise has the counter before cluster 0's, so a label is an index as it is. */
static uint32_t *cursors_of(const sorting *job, size_t slice_index)
{
    return job->cursors + slice_index * job->stride + 1;
}

static void count_slice(void *context, slice s)
{
    const sorting *job = context;
    const int32_t *labels = job->partition->labels;
    uint32_t *counts = cursors_of(job, s.index);
    for (size_t row = s.begin; row < s.end; row++)
        counts[labels[row]]++;
}

static void place_slice(void *context, slice s)
{
    const sorting *job = context;
    const int32_t *labels = job->partition->labels;
    uint32_t *cursors = cursors_of(job, s.index), *members = job->partition->members;
    for (size_t row = s.begin; row < s.end; row++)
        members[cursors[labels[row]]++] = (uint32_t)row;
}

static void turn_counts_into_cursors(const sorting *job, size_t slices)
{
    partition *p = job->partition;
    uint32_t position = 0;
    for (size_t run = 0; run <= p->count; run++) {
        p->starts[run] = position;
        ptrdiff_t label = run < p->count ? (ptrdiff_t)run : CLUSTER_NOISE;
        for (size_t i = 0; i < slices; i++) {
            uint32_t count = cursors_of(job, i)[label];
            cursors_of(job, i)[label] = position;
            position += count;
        }
    }
    p->starts[p->count + 1] = position;
}

err_code partition_new(const int32_t *labels, size_t rows, size_t count, team *t, arena *a, partition *out,
                       err_info *err)
{
    size_t grain = size_max(LEAST_SLICE_ROWS, size_groups(rows, MOST_SLICES));
    size_t slices = size_groups(rows, grain);
    *out = (partition){.labels = labels, .rows = rows, .count = count};
    out->members = arena_array(a, rows, sizeof *out->members);
    out->starts = arena_array(a, count + 2, sizeof *out->starts);
    sorting job = {.partition = out, .stride = count + 1 + 2 * (size_t)COUNTS_PER_CACHE_LINE};
    job.cursors = arena_zeroed(a, slices * job.stride, sizeof *job.cursors);
    if (!out->members || !out->starts || !job.cursors)
        return err_nomem(err);
    TRY(parallel_for(t, rows, grain, count_slice, &job, err));
    turn_counts_into_cursors(&job, slices);
    return parallel_for(t, rows, grain, place_slice, &job, err);
}

level_mix partition_mix(const partition *p, size_t run, const levels *category, uint32_t *counts)
{
    const uint32_t *members = partition_members(p, run);
    size_t size = partition_size(p, run), pairs = 0;
    level_mix mix = {.commonest = LEVEL_MISSING};
    uint32_t most = 0;
    for (size_t i = 0; i < size; i++) {
        uint32_t level = category->of_row[members[i]];
        if (level == LEVEL_MISSING)
            continue;
        mix.present++;
        pairs += counts[level]++;
        if (counts[level] > most || (counts[level] == most && level < mix.commonest)) {
            most = counts[level];
            mix.commonest = level;
        }
    }
    if (category->count <= size) {
        memset(counts, 0, category->count * sizeof *counts);
    } else {
        for (size_t i = 0; i < size; i++)
            if (category->of_row[members[i]] != LEVEL_MISSING)
                counts[category->of_row[members[i]]] = 0;
    }
    mix.equal_pairs = (double)pairs;
    return mix;
}
