/* Newton's method with step halving. The curvature costs terms^2 a row and the gradient only terms, so on
 * many rows the search begins on a sample, and then takes the gradient from all rows and the curvature from
 * the sample, for as long as full steps succeed. */
#include "ml/supervised/softmax.h"

#include "ml/supervised/algebra.h"

enum {
    SAMPLE_ROWS = 32768,
    SAMPLE_PER_WEIGHT = 500,
    MOST_STEPS = 100,
    MOST_HALVINGS = 40,
    MOST_SAMPLED_STEPS = 12
};

/* It has converged when a further step promises less than this for each row. */
constexpr double LEAST_GAIN = 1e-10;

/* Keeps the curvature positive along what changes no chance: collinear terms, or all intercepts at once. */
constexpr double DAMPING = 1e-10;

static double two_class_chances(const design_block *block, const uint32_t *truth, double *chances)
{
    double loss = 0, product = 1; /* One logarithm serves a block: each factor is at most 2. */
    for (size_t row = 0; row < block->count; row++) {
        double sum = chances[BLOCK_ROWS + row], smaller = exp(-fabs(sum)), larger_chance = 1 / (1 + smaller);
        size_t likelier = sum > 0;
        chances[likelier * BLOCK_ROWS + row] = larger_chance;
        chances[(1 - likelier) * BLOCK_ROWS + row] = smaller * larger_chance;
        product *= 1 + smaller;
        loss += truth ? (truth[block->first + row] != likelier) * fabs(sum) : 0;
    }
    return loss + log(product);
}

double softmax_chances(const softmax *model, const design_block *block, const uint32_t *truth,
                       double *chances)
{
    size_t classes = model->class_count, outputs = softmax_outputs(classes), terms = model->design.terms;
    for (size_t i = 0; i < outputs; i++)
        ISA_PICK(block_kernels)
            ->combine(model->weights + i * terms, block->terms, terms, block->count,
                      chances + (classes - outputs + i) * BLOCK_ROWS);
    if (classes == 2)
        return two_class_chances(block, truth, chances);

    double loss = 0;
    for (size_t row = 0; row < block->count; row++) {
        double *sums = chances + row, largest = sums[0], total = 0;
        for (size_t c = 1; c < classes; c++)
            largest = fmax(largest, sums[c * BLOCK_ROWS]);
        loss += truth ? largest - sums[truth[block->first + row] * BLOCK_ROWS] : 0;
        for (size_t c = 0; c < classes; c++) {
            sums[c * BLOCK_ROWS] = exp(sums[c * BLOCK_ROWS] - largest);
            total += sums[c * BLOCK_ROWS];
        }
        for (size_t c = 0; c < classes; c++)
            sums[c * BLOCK_ROWS] /= total;
        loss += log(total);
    }
    return loss;
}

/* Weights, with what a pass found at them. */
typedef struct {
    double *weights;
    double *sums; /* The rows visited, their loss, and then the gradient. */
} position;

enum { SUM_ROWS, SUM_LOSS, SUM_GRADIENT };

typedef struct {
    softmax model;
    const encoded_rows *rows;
    const uint32_t *truth;
    double l2;
    size_t size; /* The number of weights. */
    team *team;
    arena *arena;
    position here, tried;
    double *curvature, *step;
    size_t steps;
} search;

static void sum_gradient(const void *context, const design_block *block)
{
    const search *s = context;
    size_t classes = s->model.class_count, terms = s->model.design.terms;
    block->sums[SUM_ROWS] += (double)block->count;
    block->sums[SUM_LOSS] += softmax_chances(&s->model, block, s->truth, block->spare);
    for (size_t row = 0; row < block->count; row++)
        block->spare[s->truth[block->first + row] * BLOCK_ROWS + row] -= 1;
    for (size_t i = 0, outputs = softmax_outputs(classes); i < outputs; i++)
        ISA_PICK(block_kernels)
            ->cross(block->spare + (classes - outputs + i) * BLOCK_ROWS, block->terms, terms, block->count,
                    block->sums + SUM_GRADIENT + i * terms);
}

static void sum_curvature(const void *context, const design_block *block)
{
    const search *s = context;
    size_t classes = s->model.class_count, outputs = softmax_outputs(classes), terms = s->model.design.terms;
    softmax_chances(&s->model, block, nullptr, block->spare);
    const double *chances = block->spare + (classes - outputs) * BLOCK_ROWS;
    double *weighted = block->spare + classes * BLOCK_ROWS;
    for (size_t i = 0; i < s->size; i++) {
        size_t own = i / terms;
        const double *term = block->terms + i % terms * BLOCK_ROWS, *chance = chances + own * BLOCK_ROWS;
        for (size_t other = 0; other <= own; other++) {
            for (size_t row = 0; row < block->count; row++)
                weighted[row] =
                    term[row] * chance[row] * ((other == own) - chances[other * BLOCK_ROWS + row]);
            ISA_PICK(block_kernels)
                ->cross(weighted, block->terms, other == own ? i % terms + 1 : terms, block->count,
                        block->sums + i * s->size + other * terms);
        }
    }
}

static bool is_penalised(const search *s, size_t weight)
{
    return weight % s->model.design.terms != 0;
}

/* A sample's sums are scaled up to stand for all rows. */
static err_code measure(search *s, position at, size_t stride, err_info *err)
{
    s->model.weights = at.weights;
    design_pass pass = {s->model.design,
                        s->rows,
                        stride,
                        .spare_count = s->model.class_count,
                        .sum_count = SUM_GRADIENT + s->size,
                        .visit = sum_gradient,
                        .context = s};
    TRY(design_run(&pass, s->team, s->arena, at.sums, err));
    for (size_t i = SUM_LOSS; i < pass.sum_count; i++)
        at.sums[i] *= (double)s->rows->x.rows / at.sums[SUM_ROWS];
    for (size_t i = 0; i < s->size; i++) {
        double pull = is_penalised(s, i) ? s->l2 * at.weights[i] : 0;
        at.sums[SUM_LOSS] += pull * at.weights[i] / 2;
        at.sums[SUM_GRADIENT + i] += pull;
    }
    return ERR_OK;
}

/* Gives the gain that the step promises. */
static err_code plan_step(search *s, size_t stride, double *gain, err_info *err)
{
    s->model.weights = s->here.weights;
    design_pass pass = {s->model.design,
                        s->rows,
                        stride,
                        .spare_count = s->model.class_count + 1,
                        .sum_count = s->size * s->size,
                        .visit = sum_curvature,
                        .context = s};
    TRY(design_run(&pass, s->team, s->arena, s->curvature, err));
    for (size_t i = 0; i < pass.sum_count; i++)
        s->curvature[i] *= (double)stride;
    triangle curvature = {s->curvature, s->size};
    for (size_t i = 0; i < s->size; i++) {
        double *own = &triangle_column(curvature, i)[i];
        *own += *own * DAMPING + DAMPING + (is_penalised(s, i) ? s->l2 : 0);
    }

    memcpy(s->step, s->here.sums + SUM_GRADIENT, s->size * sizeof *s->step);
    if (triangle_factor(curvature)) /* Or else it goes straight downhill. */
        triangle_solve_factored(curvature, s->step);
    *gain = 0;
    for (size_t i = 0; i < s->size; i++)
        *gain += s->step[i] * s->here.sums[SUM_GRADIENT + i] / 2;
    return ERR_OK;
}

/* Moves as far along the step as lowers the loss, and says how often that took halving it. */
static err_code advance(search *s, size_t stride, size_t *halvings, err_info *err)
{
    for (*halvings = 0; *halvings < MOST_HALVINGS; ++*halvings) {
        for (size_t i = 0; i < s->size; i++)
            s->tried.weights[i] = s->here.weights[i] - ldexp(s->step[i], -(int)*halvings);
        TRY(measure(s, s->tried, stride, err));
        if (s->tried.sums[SUM_LOSS] < s->here.sums[SUM_LOSS]) {
            position left = s->here;
            s->here = s->tried;
            s->tried = left;
            break;
        }
    }
    return ERR_OK;
}

static err_code descend(search *s, size_t stride, size_t curvature_stride, double least_gain, bool *converged,
                        err_info *err)
{
    TRY(measure(s, s->here, stride, err));
    *converged = false;
    for (s->steps = 1; s->steps <= MOST_STEPS; s->steps++) {
        double gain;
        size_t halvings;
        TRY(plan_step(s, curvature_stride, &gain, err));
        *converged = gain <= least_gain * (double)s->rows->x.rows;
        for (size_t i = 0; *converged && i < s->size; i++)
            s->here.weights[i] -= s->step[i]; /* So short a step needs no check. */
        if (*converged)
            break;
        TRY(advance(s, stride, &halvings, err));
        if (halvings == MOST_HALVINGS && curvature_stride == stride)
            break;
        if (halvings > 0 || s->steps >= MOST_SAMPLED_STEPS)
            curvature_stride = stride;
        team_advance(s->team, 1 - 3 / (3 + (double)s->steps));
    }
    return ERR_OK;
}

err_code softmax_fit(design d, const encoded_rows *rows, const uint32_t *truth, size_t class_count, double l2,
                     team *t, arena *a, softmax_solution *out, err_info *err)
{
    size_t size = softmax_outputs(class_count) * d.terms;
    search s = {.model = {d, class_count, nullptr},
                .rows = rows,
                .truth = truth,
                .l2 = l2,
                .size = size,
                .team = t,
                .arena = a};
    s.here = (position){arena_zeroed(a, size, sizeof(double)),
                        arena_array(a, SUM_GRADIENT + size, sizeof(double))};
    s.tried = (position){arena_zeroed(a, size, sizeof(double)),
                         arena_array(a, SUM_GRADIENT + size, sizeof(double))};
    s.curvature = arena_array(a, size * size, sizeof *s.curvature);
    s.step = arena_array(a, size, sizeof *s.step);
    TRY(arena_status(a, err));

    /* A sample may lack a term altogether, and without a penalty that would leave its weight at 0. */
    size_t stride = l2 > 0 ? size_max(rows->x.rows / size_max(SAMPLE_ROWS, SAMPLE_PER_WEIGHT * size), 1) : 1;
    *out = (softmax_solution){};
    if (stride > 1)
        TRY(descend(&s, stride, stride, 1e-4, &out->converged, err));
    TRY(descend(&s, 1, stride, stride > 1 ? 1000 * LEAST_GAIN : LEAST_GAIN, &out->converged, err));
    out->weights = s.here.weights;
    out->steps = size_min(s.steps, MOST_STEPS);

    /* A loss under ln 2 in all leaves no row on the wrong side. Otherwise, some may still be set apart. */
    bool runs_away = false;
    for (size_t i = 0; i < size; i++)
        runs_away |= fabs(s.step[i]) > 0.1;
    out->is_separated = l2 == 0 && (s.here.sums[SUM_LOSS] < M_LN2 || runs_away);
    return ERR_OK;
}
