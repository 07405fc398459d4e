#include "ml/supervised/design.h"

static const char weights_table[] = "_weights", degree_table[] = "_degree";

enum { MOST_SLICES = 32, LEAST_SLICE_BLOCKS = 32, MOST_PARTIAL_SUMS = 1 << 23, DOUBLES_APART = 16 };

static size_t terms_of(design d, const encoded_feature *feature)
{
    if (feature->type == COLUMN_TEXT)
        return feature->width - 1;
    return feature->type == COLUMN_BOOLEAN ? 1 : d.degree;
}

design design_of(const encoder *e, size_t degree)
{
    design d = {e, degree, 1};
    for (size_t i = 0; i < e->feature_count; i++)
        d.terms += terms_of(d, &e->features[i]);
    return d;
}

static const char *name_term(const encoded_feature *feature, size_t number, arena *a)
{
    if (feature->type != COLUMN_TEXT)
        return number == 1 ? feature->name : arena_printf(a, "%s^%zu", feature->name, number);
    span level = column_text(feature->level_names, feature->first_level + number);
    return arena_printf(a, "%s=%.*s", feature->name, (int)level.size, level.data);
}

const char **design_names(design d, arena *a)
{
    const char **names = arena_array(a, d.terms, sizeof *names);
    if (!names)
        return nullptr;
    size_t term = 0;
    names[term++] = "intercept";
    for (size_t i = 0; i < d.encoder->feature_count; i++)
        for (size_t number = 1; number <= terms_of(d, &d.encoder->features[i]); number++)
            names[term++] = name_term(&d.encoder->features[i], number, a);
    return arena_failed(a) ? nullptr : names;
}

/* Expands the sum of weight * (factor * x - offset)^power by Horner's rule, with digits to spare for what
 * cancels. Gives the constant. */
static long double expand(const encoded_feature *feature, const double *weights, size_t degree, double *out)
{
    long double powers[GREATEST_DEGREE + 1] = {};
    for (size_t power = degree; power > 0; power--) {
        powers[0] += weights[power - 1];
        for (size_t i = degree; i > 0; i--)
            powers[i] = powers[i - 1] * feature->factor - powers[i] * feature->offset;
        powers[0] *= -feature->offset;
    }
    for (size_t power = 1; power <= degree; power++)
        out[power - 1] = (double)powers[power];
    return powers[0];
}

/* Turns a weight for each term into its coefficient in the user's units. */
static void to_user_units(design d, const double *weights, double *out)
{
    long double intercept = weights[0];
    for (size_t i = 0, term = 1; i < d.encoder->feature_count; i++) {
        const encoded_feature *feature = &d.encoder->features[i];
        size_t count = terms_of(d, feature);
        if (feature->type == COLUMN_TEXT)
            memcpy(out + term, weights + term, count * sizeof *out);
        else
            intercept += expand(feature, weights + term, count, out + term);
        term += count;
    }
    out[0] = (double)intercept;
}

static void fill_powers(const encoded_feature *feature, const column *c, size_t first, size_t count,
                        size_t degree, double *out)
{
    double scratch[BLOCK_ROWS];
    const double *values = numbers_view(c, first, count, scratch);
    if (!ISA_PICK(block_kernels)->scale(values, count, feature->factor, feature->offset, ENCODED_MAX, out)) {
        for (size_t row = 0; row < count; row++) {
            double scaled = isnan(values[row]) ? feature->fill * feature->factor - feature->offset : out[row];
            out[row] = fmax(-ENCODED_MAX, fmin(scaled, ENCODED_MAX));
        }
    }
    for (size_t power = 1; power < degree; power++)
        for (size_t row = 0; row < count; row++)
            out[power * BLOCK_ROWS + row] = out[(power - 1) * BLOCK_ROWS + row] * out[row];
}

static void fill_terms(const design_pass *pass, size_t first, size_t count, double *terms)
{
    design d = pass->design;
    for (size_t row = 0; row < count; row++)
        terms[row] = 1;
    double *out = terms + BLOCK_ROWS;
    for (size_t i = 0; i < d.encoder->feature_count; i++) {
        const feature_input *input = &pass->rows->inputs[i];
        size_t term_count = terms_of(d, &d.encoder->features[i]);
        if (!input->levels)
            fill_powers(&d.encoder->features[i], input->column, first, count, term_count, out);
        for (size_t level = 1; input->levels && level <= term_count; level++)
            for (size_t row = 0; row < count; row++)
                out[(level - 1) * BLOCK_ROWS + row] = input->levels[first + row] == level;
        out += term_count * BLOCK_ROWS;
    }
    size_t padding = size_groups(count, BLOCK_STEP) * BLOCK_STEP - count;
    for (size_t term = 0; padding > 0 && term < d.terms + pass->spare_count; term++)
        memset(terms + term * BLOCK_ROWS + count, 0, padding * sizeof *terms);
}

typedef struct {
    const design_pass *pass;
    const team *team;
    size_t rows_apart;
    double *blocks;   /* For each worker. */
    double *partials; /* For each slice. */
} running;

static err_code run_slice(void *context, slice s, err_info *err)
{
    const running *job = context;
    const design_pass *pass = job->pass;
    double *terms = job->blocks + s.worker * (pass->design.terms + pass->spare_count) * BLOCK_ROWS;
    design_block block = {.terms = terms,
                          .spare = terms + pass->design.terms * BLOCK_ROWS,
                          .sums = job->partials + s.index * (pass->sum_count + DOUBLES_APART)};
    for (size_t i = s.begin; i < s.end; i++) {
        TRY(team_check(job->team, err));
        block.first = i * job->rows_apart;
        block.count = size_min(BLOCK_ROWS, pass->rows->x.rows - block.first);
        fill_terms(pass, block.first, block.count, terms);
        pass->visit(pass->context, &block);
    }
    return ERR_OK;
}

static void merge_slices(const design_pass *pass, double *partials, size_t slices, double *sums)
{
    memcpy(sums, partials, pass->sum_count * sizeof *sums);
    for (size_t part = 1; part < slices; part++) {
        double *partial = partials + part * (pass->sum_count + DOUBLES_APART);
        if (pass->merge)
            pass->merge(pass->context, partial, sums);
        for (size_t i = 0; !pass->merge && i < pass->sum_count; i++)
            sums[i] += partial[i];
    }
}

err_code design_run(const design_pass *pass, team *t, arena *a, double *sums, err_info *err)
{
    running job = {.pass = pass, .team = t, .rows_apart = size_max(pass->stride, 1) * BLOCK_ROWS};
    size_t blocks = size_groups(pass->rows->x.rows, job.rows_apart), apart = pass->sum_count + DOUBLES_APART;
    size_t grain =
        size_max(LEAST_SLICE_BLOCKS,
                 size_groups(blocks, size_min(MOST_SLICES, size_groups(MOST_PARTIAL_SUMS, apart))));
    size_t slices = size_groups(blocks, grain);
    arena *scratch = arena_child(a);
    if (!scratch)
        return err_nomem(err);
    job.blocks = arena_array(scratch, team_size(t) * (pass->design.terms + pass->spare_count),
                             BLOCK_ROWS * sizeof(double));
    job.partials = arena_zeroed(scratch, slices * apart, sizeof *job.partials);
    if (!job.blocks || !job.partials)
        return err_nomem(err);
    TRY(parallel_try(t, blocks, grain, run_slice, &job, err));
    if (sums)
        merge_slices(pass, job.partials, slices, sums);
    arena_free(scratch);
    return ERR_OK;
}

err_code design_store(design d, const double *weights, size_t outputs, const column *classes, ml_draft *draft,
                      err_info *err)
{
    arena *a = draft->arena;
    size_t count = outputs * d.terms;
    column *degree = table_add(draft_add_table(draft, degree_table, 1), "degree", COLUMN_INTEGER);
    column *stored = table_add(draft_add_table(draft, weights_table, count), "weight", COLUMN_NUMBER);
    table *coefficients = draft_add_table(draft, "coefficients", count);
    column *terms = table_add(coefficients, "term", COLUMN_TEXT),
           *values = table_add(coefficients, "value", COLUMN_NUMBER);
    uint32_t *output_of = arena_array(a, count, sizeof *output_of);
    const char **names = design_names(d, a);
    if (!degree || !stored || !values || !output_of || !names)
        return err_nomem(err);

    degree->integers[0] = (int64_t)d.degree;
    memcpy(stored->numbers, weights, count * sizeof *weights);
    for (size_t i = 0; i < count; i++) {
        column_push_text(a, terms, span_of(names[i % d.terms]));
        output_of[i] = (uint32_t)(i / d.terms);
    }
    for (size_t output = 0; output < outputs; output++)
        to_user_units(d, weights + output * d.terms, values->numbers + output * d.terms);
    if (outputs > 1)
        table_share(coefficients, "class", column_take(a, classes, output_of, count));
    return draft_status(draft, err);
}

err_code design_open(ml_opening *opening, const encoder *e, size_t outputs, design *out,
                     const double **weights, err_info *err)
{
    const column *degree, *stored;
    TRY(artifact_column(opening->artifact, degree_table, "degree", COLUMN_INTEGER, &degree, err));
    TRY(artifact_column(opening->artifact, weights_table, "weight", COLUMN_NUMBER, &stored, err));
    if (degree->rows != 1 || degree->integers[0] < 1 || degree->integers[0] > GREATEST_DEGREE)
        return artifact_damaged(degree_table, err);
    *out = design_of(e, (size_t)degree->integers[0]);
    *weights = stored->numbers;
    opening->row_cost = 30 + (double)stored->rows * 2;
    return stored->rows == outputs * out->terms ? ERR_OK : artifact_damaged(weights_table, err);
}
