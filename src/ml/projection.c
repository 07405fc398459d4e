/* The components come from power iteration on the sample, which takes rows x columns steps a round. Where two
 * are nearly equal it may stop at a blend of them, which shows the rows as well. */
#include "ml/projection.h"

#include "base/random.h"

enum { MOST_ROWS = 2000, FEWEST_ROWS = 200, MOST_VALUES = 100000, ROUNDS = 12 };

typedef struct {
    uint32_t *rows;
    size_t count;
    column *across, *up;
} sample;

static err_code begin_sample(ml_training *training, size_t rows, size_t most, const column *ids,
                             const uint32_t *id_rows, sample *out, err_info *err)
{
    size_t count = size_min(rows, most);
    uint32_t *drawn = arena_array(training->scratch, 2 * count, sizeof *drawn);
    if (!drawn)
        return err_nomem(err);
    uint32_t *of_ids = drawn + count;
    rng random = rng_new(training->spec->seed, 2);
    rng_sample(&random, rows, count, drawn);
    for (size_t i = 0; i < count; i++)
        of_ids[i] = id_rows ? id_rows[drawn[i]] : drawn[i];
    table *t = draft_add_table(&training->draft, PROJECTION_TABLE, count);
    draft_set(&training->draft, "has_projection", json_true());
    table_share(t, "id", column_take(training->draft.arena, ids, of_ids, count));
    *out = (sample){drawn, count, table_add(t, "x", COLUMN_FLOAT), nullptr};
    out->up = table_add(t, "y", COLUMN_FLOAT);
    return out->across && out->up ? ERR_OK : err_nomem(err);
}

static void center(matrix x)
{
    for (size_t col = 0; col < x.cols; col++) {
        double sum = 0;
        for (size_t row = 0; row < x.rows; row++)
            sum += matrix_row(x, row)[col];
        for (size_t row = 0; row < x.rows; row++)
            matrix_row(x, row)[col] -= (float)(sum / (double)x.rows);
    }
}

/* One round: the direction that the scores point to, and the rows' scores along it. */
static void improve(matrix x, double *direction, float *scores)
{
    double squares = 0;
    memset(direction, 0, x.cols * sizeof *direction);
    for (size_t row = 0; row < x.rows; row++)
        for (size_t col = 0; col < x.cols; col++)
            direction[col] += (double)scores[row] * matrix_row(x, row)[col];
    for (size_t col = 0; col < x.cols; col++)
        squares += direction[col] * direction[col];
    for (size_t col = 0; squares > 0 && col < x.cols; col++)
        direction[col] /= sqrt(squares);
    for (size_t row = 0; row < x.rows; row++) {
        double score = 0;
        for (size_t col = 0; col < x.cols; col++)
            score += direction[col] * matrix_row(x, row)[col];
        scores[row] = (float)score;
    }
}

/* Leaves in `x` what the component does not explain. */
static void take_component(matrix x, rng random, double *direction, float *scores)
{
    for (size_t row = 0; row < x.rows; row++)
        scores[row] = (float)(rng_uniform(&random) - 0.5);
    for (size_t round = 0; round < ROUNDS; round++)
        improve(x, direction, scores);
    for (size_t row = 0; row < x.rows; row++)
        for (size_t col = 0; col < x.cols; col++)
            matrix_row(x, row)[col] -= (float)(scores[row] * direction[col]);
}

err_code projection_add(ml_training *training, matrix x, const column *ids, const uint32_t *id_rows,
                        err_info *err)
{
    sample s = {};
    size_t most = size_max(FEWEST_ROWS, size_min(MOST_VALUES / x.cols, MOST_ROWS));
    TRY(begin_sample(training, x.rows, most, ids, id_rows, &s, err));
    matrix points = matrix_take(training->scratch, x, s.rows, s.count);
    double *direction = arena_array(training->scratch, x.cols, sizeof *direction);
    if (!points.values || !direction)
        return err_nomem(err);
    if (x.cols <= 2) { /* These are best shown as they are. */
        for (size_t i = 0; i < s.count; i++) {
            s.across->floats[i] = matrix_row(points, i)[0];
            s.up->floats[i] = x.cols == 2 ? matrix_row(points, i)[1] : 0;
        }
        return ERR_OK;
    }
    center(points);
    take_component(points, rng_new(0, 0), direction, s.across->floats);
    take_component(points, rng_new(0, 1), direction, s.up->floats);
    return ERR_OK;
}

err_code projection_add_pairs(ml_training *training, const double *across, const double *up,
                              const column *ids, err_info *err)
{
    sample s = {};
    TRY(begin_sample(training, ids->rows, MOST_ROWS, ids, nullptr, &s, err));
    for (size_t i = 0; i < s.count; i++) {
        s.across->floats[i] = (float)across[s.rows[i]];
        s.up->floats[i] = (float)up[s.rows[i]];
    }
    return ERR_OK;
}
