#include "base/random.h"
#include "ml/anomaly/forest.h"

#include <math.h>

typedef struct {
    int32_t feature;
    float value;
} grown_node;

/* One tree in the making. */
typedef struct {
    matrix x;
    rng random;
    uint32_t *features; /* All of them, in any order. */
    grown_node *nodes;
    size_t node_count;
} sapling;

static void swap(uint32_t *a, uint32_t *b)
{
    uint32_t kept = *a;
    *a = *b;
    *b = kept;
}

/* Draws a feature in which the rows differ, and a threshold that leaves rows on both sides. */
static bool draw_split(sapling *tree, const uint32_t *rows, size_t count, grown_node *out)
{
    for (size_t untried = tree->x.cols; untried > 0; untried--) {
        swap(&tree->features[rng_below(&tree->random, untried)], &tree->features[untried - 1]);
        uint32_t feature = tree->features[untried - 1];
        float low = INFINITY, high = -INFINITY;
        for (size_t i = 0; i < count; i++) {
            float value = matrix_row(tree->x, rows[i])[feature];
            low = value < low ? value : low;
            high = value > high ? value : high;
        }
        if (low < high) {
            float threshold = (float)(low + rng_uniform(&tree->random) * ((double)high - low));
            *out = (grown_node){(int32_t)feature, threshold < high ? threshold : nextafterf(high, low)};
            return true;
        }
    }
    return false;
}

static void grow_node(sapling *tree, uint32_t *rows, size_t count, size_t levels_left)
{
    grown_node *node = &tree->nodes[tree->node_count++];
    if (count == 1 || levels_left == 0 || !draw_split(tree, rows, count, node)) {
        *node = (grown_node){FOREST_LEAF, (float)count};
        return;
    }
    size_t on_left = 0;
    for (size_t i = 0; i < count; i++) {
        bool goes_left = matrix_row(tree->x, rows[i])[node->feature] <= node->value;
        swap(&rows[i], &rows[on_left]);
        on_left += goes_left;
    }
    grow_node(tree, rows, on_left, levels_left - 1);
    grow_node(tree, rows + on_left, count - on_left, levels_left - 1);
}

typedef struct {
    matrix x;
    forest_options options;
    uint32_t *samples;
    uint32_t *features; /* For each worker. */
    grown_node *nodes;  /* Twice the sample size for each tree. */
    size_t *node_counts;
} growing;

static void grow_tree(void *context, slice s)
{
    const growing *job = context;
    size_t size = job->options.sample_size;
    sapling tree = {job->x, rng_new(job->options.seed, s.index), job->features + s.worker * job->x.cols,
                    job->nodes + s.index * 2 * size, 0};
    for (uint32_t feature = 0; feature < job->x.cols; feature++)
        tree.features[feature] = feature;
    uint32_t *rows = job->samples + s.index * size;
    rng_sample(&tree.random, job->x.rows, size, rows);
    grow_node(&tree, rows, size, forest_depth_for(size));
    job->node_counts[s.index] = tree.node_count;
}

static err_code store_trees(const growing *job, ml_draft *draft, err_info *err)
{
    size_t total = 0;
    for (size_t tree = 0; tree < job->options.trees; tree++)
        total += job->node_counts[tree];
    table *stored = draft_add_table(draft, FOREST_TABLE, total);
    column *features = table_add(stored, "feature", COLUMN_INTEGER);
    column *values = table_add(stored, "value", COLUMN_FLOAT);
    if (!features || !values)
        return err_nomem(err);
    for (size_t tree = 0, row = 0; tree < job->options.trees; tree++) {
        const grown_node *nodes = job->nodes + tree * 2 * job->options.sample_size;
        for (size_t i = 0; i < job->node_counts[tree]; i++, row++) {
            features->integers[row] = nodes[i].feature;
            values->floats[row] = nodes[i].value;
        }
    }
    return ERR_OK;
}

err_code forest_grow(matrix x, forest_options options, team *t, arena *scratch, ml_draft *draft,
                     const uint32_t **samples, err_info *err)
{
    growing job = {.x = x, .options = options};
    job.samples = arena_array(scratch, options.trees * options.sample_size, sizeof *job.samples);
    job.features = arena_array(scratch, team_size(t) * x.cols, sizeof *job.features);
    job.nodes = arena_array(scratch, options.trees * 2 * options.sample_size, sizeof *job.nodes);
    job.node_counts = arena_array(scratch, options.trees, sizeof *job.node_counts);
    TRY(arena_status(scratch, err));
    TRY(parallel_for(t, options.trees, 1, grow_tree, &job, err));
    *samples = job.samples;
    return store_trees(&job, draft, err);
}
