/* Both ways below lead to the R of the QR decomposition of the terms, with the target as a last column, in
 * memory that does not grow with the rows. The Cholesky factor of the columns' products is several times
 * faster, but squares the condition number, so it is kept only for many rows of nearly independent terms.
 * Otherwise Householder reflections take in the rows a block at a time. */
#include "ml/supervised/least_squares.h"

#include "ml/supervised/algebra.h"

enum { FEW_ROWS = 10000 };

/* Shares of a column's length that the earlier columns leave unexplained. Above the first, the products keep
 * some twelve digits. Below the second, what is left is rounding. */
constexpr double WELL_CONDITIONED = 0.03;
constexpr double DEPENDENT = 1e-10;

typedef struct {
    design_pass pass;
    const double *targets;
    double unit, mean; /* A target becomes target * unit - mean. The unit is a power of two. */
    double l2;
    triangle r;
    double *row, *workspace;
} fitting;

/* The block's first spare column follows its terms. */
static void add_targets(const fitting *job, const design_block *block)
{
    for (size_t row = 0; row < block->count; row++)
        block->spare[row] = job->targets[block->first + row] * job->unit - job->mean;
}

static void sum_products(const void *context, const design_block *block)
{
    const fitting *job = context;
    add_targets(job, block);
    for (size_t i = 0; i < job->r.size; i++)
        ISA_PICK(block_kernels)
            ->cross(block->terms + i * BLOCK_ROWS, block->terms, i + 1, block->count,
                    block->sums + i * job->r.size);
}

static void absorb_block(const void *context, const design_block *block)
{
    const fitting *job = context;
    add_targets(job, block);
    triangle_absorb((triangle){block->sums, job->r.size}, block->terms, block->count, BLOCK_ROWS,
                    block->spare + BLOCK_ROWS);
}

static void absorb_slice(const void *context, double *partial, double *sums)
{
    const fitting *job = context;
    triangle_absorb((triangle){sums, job->r.size}, partial, job->r.size, job->r.size, job->workspace);
}

/* Adds the equation `weight` * term = 0. */
static void pull_to_zero(const fitting *job, size_t term, double weight)
{
    memset(job->row, 0, job->r.size * sizeof *job->row);
    job->row[term] = weight;
    triangle_absorb(job->r, job->row, 1, 1, job->workspace);
}

static double length_of(triangle r, size_t term)
{
    double length = 0;
    for (size_t i = 0; i <= term; i++)
        length = hypot(length, triangle_column(r, term)[i]);
    return length;
}

static bool is_independent(triangle r, size_t term, double share)
{
    return fabs(triangle_column(r, term)[term]) > share * length_of(r, term);
}

static err_code factor_products(fitting *job, team *t, arena *a, bool *is_sound, err_info *err)
{
    size_t terms = job->pass.design.terms;
    job->pass.visit = sum_products;
    job->pass.spare_count = 1;
    TRY(design_run(&job->pass, t, a, job->r.values, err));
    for (size_t term = 1; term < terms; term++)
        triangle_column(job->r, term)[term] += job->l2;

    /* No weight depends on this corner, and a perfect fit would make it fail. */
    double *corner = &triangle_column(job->r, terms)[terms];
    *corner = 2 * *corner + 1;
    *is_sound = triangle_factor(job->r);
    for (size_t term = 0; *is_sound && term < terms; term++)
        *is_sound = is_independent(job->r, term, WELL_CONDITIONED);
    return ERR_OK;
}

static err_code reflect_rows(fitting *job, team *t, arena *a, err_info *err)
{
    job->pass.visit = absorb_block;
    job->pass.merge = absorb_slice;
    job->pass.spare_count = 1 + size_groups(ABSORB_WORKSPACE * job->r.size, BLOCK_ROWS);
    TRY(design_run(&job->pass, t, a, job->r.values, err));
    for (size_t term = 1; job->l2 > 0 && term < job->pass.design.terms; term++) {
        TRY(team_check(t, err));
        pull_to_zero(job, term, sqrt(job->l2));
    }
    return ERR_OK;
}

static dependence find_partners(const fitting *job, size_t term)
{
    dependence found = {.term = term};
    double *weights = memcpy(job->row, triangle_column(job->r, term), term * sizeof *job->row);
    triangle_solve(job->r, term, weights);
    double least = 1e-6 * length_of(job->r, term);
    for (size_t i = 1; i < term && found.partner_count < MOST_PARTNERS; i++)
        if (fabs(weights[i] * triangle_column(job->r, i)[i]) > least)
            found.partners[found.partner_count++] = i;
    return found;
}

static err_code drop_dependent_terms(const fitting *job, const team *t, least_squares *out, err_info *err)
{
    for (size_t term = 1; term < job->pass.design.terms; term++) {
        if (is_independent(job->r, term, DEPENDENT))
            continue;
        TRY(team_check(t, err));
        out->dependences[out->dependence_count++] = find_partners(job, term);
        memset(triangle_column(job->r, term), 0, (term + 1) * sizeof(double));
        pull_to_zero(job, term, 1);
    }
    return ERR_OK;
}

err_code least_squares_fit(design d, const encoded_rows *rows, const double *targets, double l2, team *t,
                           arena *a, least_squares *out, err_info *err)
{
    size_t size = d.terms + 1;
    moments m = moments_of(targets, nullptr, rows->x.rows);
    double unit = ldexp(1, -ilogb(fmax(fmax(-m.min, m.max), 1e-300)));
    fitting job = {.pass = {.design = d, .rows = rows, .sum_count = size * size, .context = &job},
                   .targets = targets,
                   .unit = unit,
                   .mean = m.mean * unit,
                   .l2 = l2,
                   .r = {arena_array(a, size * size, sizeof(double)), size},
                   .row = arena_array(a, size, sizeof(double)),
                   .workspace = arena_array(a, size * ABSORB_WORKSPACE, sizeof(double))};
    *out = (least_squares){.dependences = arena_array(a, d.terms, sizeof(dependence))};
    TRY(arena_status(a, err));

    bool is_sound = false;
    if (rows->x.rows > FEW_ROWS)
        TRY(factor_products(&job, t, a, &is_sound, err));
    if (!is_sound)
        TRY(reflect_rows(&job, t, a, err));
    TRY(drop_dependent_terms(&job, t, out, err));

    out->weights = triangle_column(job.r, d.terms);
    triangle_solve(job.r, d.terms, out->weights);
    out->weights[0] += job.mean;
    for (size_t term = 0; term < d.terms; term++)
        out->weights[term] /= unit;
    for (size_t i = 0; i < out->dependence_count; i++)
        out->weights[out->dependences[i].term] = 0;
    return ERR_OK;
}
