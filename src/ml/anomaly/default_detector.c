/* The detector `anomaly`. draws.h tells how it scores, and yardstick.h how it measures. */
#include "base/random.h"
#include "ml/anomaly/algorithms.h"
#include "ml/anomaly/detector.h"
#include "ml/anomaly/draws.h"

enum { ROWS_PER_SLICE = 32 * DRAWS_BATCH, SLOTS = LARGEST_DRAW * DRAWS };

static const char axes_table[] = "_axes", weights_table[] = "_weights", draws_table[] = "_draws";

typedef struct {
    const row_draws *draws;
    matrix x;
    bool skips_itself; /* The rows are the ones that were drawn from. */
    float *scores;
    matrix mapped; /* A batch for each worker. */
} scoring;

static void score_slice(void *context, slice s)
{
    const scoring *job = context;
    const draw_kernels *kernels = ISA_PICK(draw_kernels);
    float *room = matrix_row(job->mapped, s.worker * DRAWS_BATCH);
    for (size_t first = s.begin; first < s.end; first += DRAWS_BATCH) {
        matrix batch = {room, size_min(DRAWS_BATCH, s.end - first), job->x.cols};
        uint32_t numbers[DRAWS_BATCH];
        for (size_t i = 0; i < batch.rows; i++) {
            kernels->map(&job->draws->yardstick, matrix_row(job->x, first + i), matrix_row(batch, i));
            numbers[i] = job->skips_itself ? (uint32_t)(first + i) : NEW_ROW;
        }
        kernels->score(job->draws, batch, numbers, job->scores + first);
    }
}

static err_code run_scoring(scoring job, team *t, arena *scratch, err_info *err)
{
    job.mapped = matrix_new(scratch, team_size(t) * DRAWS_BATCH, job.x.cols);
    if (!job.mapped.values)
        return err_nomem(err);
    return parallel_for(t, job.x.rows, ROWS_PER_SLICE, score_slice, &job, err);
}

/* Distinct rows in random order, which repeat only if there are too few. */
static void pick_rows(rng random, size_t rows, uint32_t picks[LARGEST_DRAW])
{
    size_t count = size_min(rows, LARGEST_DRAW);
    rng_sample(&random, rows, count, picks);
    for (size_t i = 1; i < count; i++) {
        size_t other = rng_below(&random, i + 1);
        uint32_t moved = picks[other];
        picks[other] = picks[i];
        picks[i] = moved;
    }
    for (size_t i = count; i < LARGEST_DRAW; i++)
        picks[i] = picks[i - count];
}

static err_code draw_rows(matrix x, uint64_t seed, arena *a, row_draws *draws, err_info *err)
{
    float *mapped = arena_array(a, x.cols, sizeof *mapped);
    draws->values = matrix_new(a, LARGEST_DRAW * x.cols, DRAWS);
    if (!mapped || !draws->values.values)
        return err_nomem(err);
    for (size_t draw = 0; draw < DRAWS; draw++) {
        uint32_t picks[LARGEST_DRAW];
        pick_rows(rng_new(seed, 1 + draw), x.rows, picks);
        for (size_t place = 0; place < LARGEST_DRAW; place++) {
            draws->numbers[place][draw] = picks[place];
            ISA_PICK(draw_kernels)->map(&draws->yardstick, matrix_row(x, picks[place]), mapped);
            for (size_t col = 0; col < x.cols; col++)
                matrix_row(draws->values, place * x.cols + col)[draw] = mapped[col];
        }
    }
    return ERR_OK;
}

static err_code fit(ml_training *training, matrix x, float *scores, err_info *err)
{
    row_draws draws;
    uint64_t seed = training->spec->seed;
    TRY(yardstick_fit(x, seed, training->team, training->scratch, &draws.yardstick, err));
    TRY(draw_rows(x, seed, training->scratch, &draws, err));
    draft_add_matrix(&training->draft, axes_table, draws.yardstick.axes);
    draft_add_matrix(&training->draft, weights_table, draws.yardstick.weights);
    draft_add_matrix(&training->draft, draws_table, draws.values);
    scoring job = {.draws = &draws, .x = x, .skips_itself = x.rows > 1, .scores = scores};
    return run_scoring(job, training->team, training->scratch, err);
}

static err_code open_matrix(ml_opening *opening, const char *name, size_t rows, size_t cols, matrix *out,
                            err_info *err)
{
    TRY(artifact_matrix(opening->artifact, name, cols, opening->arena, out, err));
    return out->rows == rows ? ERR_OK : artifact_damaged(name, err);
}

static err_code open_draws(ml_opening *opening, size_t cols, err_info *err)
{
    row_draws *draws = arena_zeroed(opening->arena, 1, sizeof *draws);
    if (!draws)
        return err_nomem(err);
    TRY(open_matrix(opening, axes_table, cols, AXIS_VALUES, &draws->yardstick.axes, err));
    TRY(open_matrix(opening, weights_table, cols, YARDSTICK_BAND, &draws->yardstick.weights, err));
    TRY(open_matrix(opening, draws_table, LARGEST_DRAW * cols, DRAWS, &draws->values, err));
    opening->state = draws;
    opening->row_cost = 100 + 50 * (double)cols;
    return ERR_OK;
}

static err_code score(const void *state, matrix x, team *t, arena *scratch, float *scores, err_info *err)
{
    return run_scoring((scoring){.draws = state, .x = x, .scores = scores}, t, scratch, err);
}

/* Slots count through the draws of each place in turn. */
static float *drawn_value(matrix values, size_t cols, size_t slot, size_t col)
{
    return matrix_row(values, slot / DRAWS * cols + col) + slot % DRAWS;
}

static void find_drawn(const row_draws *draws, const float *mapped, size_t cols, bool *is_erased)
{
    for (size_t slot = 0; slot < SLOTS; slot++) {
        size_t col = 0;
        while (col < cols && *drawn_value(draws->values, cols, slot, col) == mapped[col])
            col++;
        is_erased[slot] |= col == cols;
    }
}

/* A draw keeps its size, so an erased row gives its slots to the next row that stays. */
static err_code erase(ml_erasing *erasing, matrix x, err_info *err)
{
    ml_opening opening = {.artifact = &erasing->artifact, .arena = erasing->arena};
    TRY(open_draws(&opening, x.cols, err));
    const row_draws *draws = opening.state;
    const table *edited = erasing_edit(erasing, draws_table);
    float *mapped = arena_array(erasing->arena, x.cols, sizeof *mapped);
    if (!edited || !mapped)
        return err_nomem(err);
    bool is_erased[SLOTS] = {};
    for (size_t row = 0; row < x.rows; row++) {
        ISA_PICK(draw_kernels)->map(&draws->yardstick, matrix_row(x, row), mapped);
        find_drawn(draws, mapped, x.cols, is_erased);
    }
    matrix values = {edited->columns[0]->floats, draws->values.rows, DRAWS};
    for (size_t slot = 0; slot < SLOTS; slot++) {
        size_t heir = slot;
        for (size_t tried = 0; is_erased[heir] && tried < SLOTS; tried++)
            heir = (heir + 1) % SLOTS;
        erasing->is_changed |= heir != slot;
        for (size_t col = 0; col < x.cols; col++)
            *drawn_value(values, x.cols, slot, col) = *drawn_value(draws->values, x.cols, heir, col);
    }
    return ERR_OK;
}

static const detector default_detector = {fit, open_draws, score, erase};

static const param_spec specs[] = {DETECTION_PARAM_SPECS};

const ml_algorithm anomaly_algorithm = {
    .name = "anomaly",
    .summary =
        "Scores how strange each row is, flags the strangest and says why. The detector to start with.",
    .params = {specs, COUNT_OF(specs), sizeof(detection_params)},
    DETECTION_BY(&default_detector),
};
