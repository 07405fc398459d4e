/* Checks the stored trees, and lays them out for walking and for folding. */
#include "ml/anomaly/forest.h"

#include <math.h>

constexpr double EULER_GAMMA = 0.5772156649015329;

/* The mean steps that it would still take to isolate one of these rows: c(n) in Liu, Ting and Zhou, 2008. */
static double expected_steps(double rows)
{
    return rows <= 2 ? rows - 1 : 2 * (log(rows - 1) + EULER_GAMMA) - 2 * (rows - 1) / rows;
}

static int32_t in_path_units(double steps)
{
    return (int32_t)lround(steps * PATH_UNIT);
}

typedef struct {
    const column *features, *values;
    size_t cols;
    size_t next; /* The stored row to read. */
    forest *forest;
    uint32_t node_count, split_count;
    size_t sample_size; /* Of the current tree, so far. */
} tree_reader;

/* Reads a subtree into the node `at`. False if it is malformed. */
static bool read_node(tree_reader *reader, uint32_t at, size_t depth)
{
    forest *f = reader->forest;
    int64_t feature = reader->features->integers[reader->next];
    float value = reader->values->floats[reader->next++];
    if (feature == FOREST_LEAF) {
        if (!(value >= 1 && value <= FOREST_MAX_SAMPLE && value == floorf(value)))
            return false;
        f->nodes[at] = (forest_node){INFINITY, 0, at, in_path_units((double)depth + expected_steps(value))};
        f->depth = depth > f->depth ? depth : f->depth;
        reader->sample_size += (size_t)value;
        return true;
    }

    /* A node is made only if a stored row is left for it, so neither array can be overrun. */
    uint32_t left = reader->node_count;
    reader->node_count += 2;
    if (reader->node_count > reader->features->rows || depth == FOREST_MAX_DEPTH ||
        (uint64_t)feature >= reader->cols || !isfinite(value))
        return false;
    f->nodes[at] = (forest_node){value, (uint32_t)feature, left, FOREST_SUBTREE};
    if (!read_node(reader, left, depth + 1) || !read_node(reader, left + 1, depth + 1))
        return false;
    f->splits[reader->split_count++] =
        (forest_split){value, (uint32_t)feature, f->nodes[left].path, f->nodes[left + 1].path};
    return true;
}

static bool read_trees(tree_reader *reader)
{
    forest *f = reader->forest;
    size_t sample_size = 0;
    for (; reader->next < reader->features->rows; f->trees++) {
        if (f->trees == FOREST_MAX_TREES)
            return false;
        f->roots[f->trees] = reader->node_count++;
        reader->sample_size = 0;
        if (!read_node(reader, f->roots[f->trees], 0) || (f->trees > 0 && reader->sample_size != sample_size))
            return false;
        sample_size = reader->sample_size;
        f->split_ends[f->trees] = reader->split_count;
    }
    f->usual_path = in_path_units(expected_steps((double)sample_size));
    return f->trees > 0 && sample_size <= FOREST_MAX_SAMPLE;
}

err_code forest_open(const ml_artifact *artifact, size_t cols, arena *a, forest *out, err_info *err)
{
    tree_reader reader = {.cols = cols, .forest = out};
    TRY(artifact_column(artifact, FOREST_TABLE, "feature", COLUMN_INTEGER, &reader.features, err));
    TRY(artifact_column(artifact, FOREST_TABLE, "value", COLUMN_FLOAT, &reader.values, err));
    *out = (forest){};
    out->nodes = arena_array(a, reader.features->rows, sizeof *out->nodes);
    out->splits = arena_array(a, reader.features->rows / 2, sizeof *out->splits);
    out->roots = arena_array(a, FOREST_MAX_TREES, sizeof *out->roots);
    out->split_ends = arena_array(a, FOREST_MAX_TREES, sizeof *out->split_ends);
    TRY(arena_status(a, err));
    return read_trees(&reader) ? ERR_OK : artifact_damaged(FOREST_TABLE, err);
}
