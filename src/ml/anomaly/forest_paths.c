/* Sends rows through a forest: a few by walking, and many by the kernel. */
#include "ml/anomaly/forest.h"

/* The kernel takes as long for one row as for a block, which is about the time of FEW_ROWS walks. */
enum { FEW_ROWS = 24, ROWS_PER_SLICE = 1024, TREES_ABREAST = 32 };

/* Each step waits for the one before, so several trees are walked abreast to keep the processor busy. */
int32_t forest_walk(const forest *f, size_t first, size_t count, const float *row)
{
    int32_t sum = 0;
    for (size_t done = 0; done < count; done += TREES_ABREAST) {
        size_t abreast = size_min(TREES_ABREAST, count - done);
        uint32_t at[TREES_ABREAST];
        memcpy(at, f->roots + first + done, abreast * sizeof *at);
        for (size_t level = 0; level < f->depth; level++) {
            for (size_t i = 0; i < abreast; i++) {
                const forest_node *node = &f->nodes[at[i]];
                at[i] = node->left + (row[node->feature] > node->threshold);
            }
        }
        for (size_t i = 0; i < abreast; i++)
            sum += f->nodes[at[i]].path;
    }
    return sum;
}

typedef struct {
    const forest *forest;
    const forest_kernels *kernels;
    matrix x;
    float *columns; /* A block for each worker. */
    int32_t *sums;
    team *team;
} summing;

static void sum_slice(void *context, slice s)
{
    const summing *job = context;
    size_t block_rows = job->kernels->block_rows;
    float *columns = job->columns + s.worker * block_rows * job->x.cols;
    for (size_t row = s.begin; row < s.end; row += block_rows) {
        matrix block = {matrix_row(job->x, row), size_min(block_rows, s.end - row), job->x.cols};
        job->kernels->sum_paths(job->forest, block, columns, job->sums + row);
    }
    team_advance(job->team, (double)s.end / (double)job->x.rows);
}

err_code forest_sum_paths(const forest *f, matrix x, team *t, arena *scratch, int32_t *sums, err_info *err)
{
    if (x.rows <= FEW_ROWS) {
        for (size_t row = 0; row < x.rows; row++)
            sums[row] = forest_walk(f, 0, f->trees, matrix_row(x, row));
        return ERR_OK;
    }
    summing job = {f, ISA_PICK(forest_kernels), x, nullptr, sums, t};
    job.columns = arena_zeroed(scratch, team_size(t) * job.kernels->block_rows * x.cols, sizeof *job.columns);
    if (!job.columns)
        return err_nomem(err);
    return parallel_for(t, x.rows, ROWS_PER_SLICE, sum_slice, &job, err);
}
