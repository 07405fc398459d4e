#include "ml/cluster/density.h"
#include "ml/dbscan/kernels.h"

enum { LEAF_GRAIN = 16, QUERY_GRAIN = 512 };

typedef struct {
    const dbscan_kernels *kernels;
    dbscan_model *model;
    size_t min_samples;
    uint64_t *lonely; /* For each leaf. */
    components components;
    int32_t *labels; /* For each row. */
} fitting;

static void find_cores(void *context, slice s)
{
    fitting *f = context;
    for (size_t leaf = s.begin; leaf < s.end; leaf++) {
        f->model->cores[leaf] =
            f->kernels->find_cores(f->model, leaf * KD_LEAF, f->min_samples, &f->lonely[leaf]);
        f->kernels->find_pieces(f->model, leaf * KD_LEAF, &f->components);
    }
}

static void link_cores(void *context, slice s)
{
    fitting *f = context;
    for (size_t leaf = s.begin; leaf < s.end; leaf++)
        f->kernels->link(f->model, leaf * KD_LEAF, &f->components);
}

/* Numbers the components as they come. A root comes before the rest of its component. */
static size_t label_cores(fitting *f)
{
    dbscan_model *model = f->model;
    int32_t count = 0;
    for (uint32_t place = 0; place < model->tree.count; place++) {
        model->labels[place] = CLUSTER_NOISE;
        if (model->cores[place / KD_LEAF] >> place % KD_LEAF & 1) {
            uint32_t parent = relaxed_load(&f->components.parents[place]);
            model->labels[place] = parent == place ? count++ : model->labels[parent];
        }
    }
    return (size_t)count;
}

static void label_rows(void *context, slice s)
{
    const fitting *f = context;
    const dbscan_model *model = f->model;
    const kd_tree *tree = &model->tree;
    for (size_t leaf = s.begin; leaf < s.end; leaf++) {
        size_t first = leaf * KD_LEAF, count = size_min(KD_LEAF, tree->count - first);
        int32_t labels[KD_LEAF];
        memcpy(labels, model->labels + first, count * sizeof *labels);
        uint64_t undecided = kd_leaf_places(tree, first) & ~model->cores[leaf] & ~f->lonely[leaf];
        if (undecided)
            f->kernels->assign_leaf(model, first, undecided, labels);
        for (size_t i = 0; i < count; i++)
            f->labels[tree->rows[first + i]] = labels[i];
    }
}

err_code dbscan_fit(fine_matrix points, const kd_tree *tree, dbscan_options options, team *t, arena *a,
                    dbscan_result *out, err_info *err)
{
    size_t leaves = size_groups(tree->count, KD_LEAF);
    arena *scratch = arena_child(a);
    if (!scratch)
        return err_nomem(err);
    dbscan_model *model = &out->model;
    *model = (dbscan_model){.tree = *tree, .residues = points.residues, .eps = options.eps};
    model->cores = arena_array(a, leaves, sizeof *model->cores);
    model->labels = arena_array(a, tree->count, sizeof *model->labels);
    out->labels = arena_array(a, tree->count, sizeof *out->labels);
    fitting f = {ISA_PICK(dbscan_kernels), model, options.min_samples, .labels = out->labels};
    components *c = &f.components;
    f.lonely = arena_array(scratch, leaves, sizeof *f.lonely);
    c->parents = arena_array(scratch, tree->count, sizeof *c->parents);
    c->pieces = arena_array(scratch, tree->count, sizeof *c->pieces);
    c->nodes = arena_array(scratch, tree->node_count, sizeof *c->nodes);
    if (!model->cores || !model->labels || !out->labels || !f.lonely || !c->parents || !c->pieces ||
        !c->nodes)
        return err_nomem(err);
    for (size_t node = 0; node < tree->node_count; node++)
        atomic_init(&c->nodes[node], NODE_DIVIDED);

    TRY(parallel_for(t, leaves, LEAF_GRAIN, find_cores, &f, err));
    TRY(parallel_for(t, leaves, LEAF_GRAIN, link_cores, &f, err));
    size_t found = label_cores(&f);
    TRY(parallel_for(t, leaves, LEAF_GRAIN, label_rows, &f, err));

    const int32_t *renumbered;
    TRY(density_number_clusters(points.x, out->labels, found, scratch, &out->count, &renumbered, err));
    for (size_t place = 0; place < tree->count; place++)
        if (model->labels[place] != CLUSTER_NOISE)
            model->labels[place] = renumbered[model->labels[place]];
    arena_free(scratch);
    return ERR_OK;
}

typedef struct {
    const dbscan_model *model;
    fine_matrix queries;
    float *blocks; /* For each worker, one block, whose first place holds the query. */
    int32_t *labels;
} assigning;

static void assign_queries(void *context, slice s)
{
    const assigning *job = context;
    const dbscan_kernels *kernels = ISA_PICK(dbscan_kernels);
    const kd_tree *tree = &job->model->tree;
    float *block = job->blocks + s.worker * KD_BLOCK * tree->cols;
    for (size_t row = s.begin; row < s.end; row++) {
        const float *query = matrix_row(job->queries.x, row);
        const float *residues = job->queries.residues ? job->queries.residues + row * tree->cols : nullptr;
        for (size_t j = 0; j < tree->cols; j++)
            block[j * KD_BLOCK] = query[j];
        size_t near = tree->nodes[kd_locate(tree, query)].begin;
        job->labels[row] = kernels->assign_query(job->model, near, block, residues);
    }
}

err_code dbscan_assign(const dbscan_model *model, fine_matrix queries, team *t, arena *a, int32_t *labels,
                       err_info *err)
{
    assigning job = {.model = model, .queries = queries};
    job.labels = labels;
    job.blocks = arena_zeroed(a, team_size(t) * KD_BLOCK, queries.x.cols * sizeof *job.blocks);
    if (!job.blocks)
        return err_nomem(err);
    return parallel_for(t, queries.x.rows, QUERY_GRAIN, assign_queries, &job, err);
}
