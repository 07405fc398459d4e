/* The learner `knn`: the vote, or the mean, of the k nearest training rows. */
#include "base/random.h"
#include "ml/neighbors/neighbors.h"
#include "ml/supervised/algorithms.h"
#include "ml/supervised/learner.h"

static const char points_table[] = "_points", targets_table[] = "_targets", settings_table[] = "_neighbors";

enum { WEIGHTS_UNIFORM, WEIGHTS_DISTANCE };
enum { GREATEST_K = 1000, VALIDATED_ROWS = 4000, ROWS_PER_SLICE = 4096 };

static const size_t candidates[] = {1, 2, 3, 5, 7, 9, 13, 17, 23, 31};

typedef struct {
    learning_params learning;
    size_t k, weights;
} knn_params;

typedef struct {
    const encoder *encoder;
    const neighbor_index *index;
    const double *targets; /* Values, or the numbers of classes. */
    size_t class_count, k;
    bool by_distance;
} knn_model;

typedef struct {
    const uint32_t *rows;
    const float *distances;
    size_t count;
} voters;

/* By distance, rows on the very spot have all the weight. */
static double weight_of(const knn_model *model, voters v, size_t i)
{
    if (!model->by_distance)
        return 1;
    return v.distances[0] == 0 ? v.distances[i] == 0 : 1 / (double)v.distances[i];
}

static double average(const knn_model *model, voters v)
{
    double total = 0, mean = 0;
    for (size_t i = 0; i < v.count; i++)
        total += weight_of(model, v, i);
    for (size_t i = 0; i < v.count; i++)
        mean += weight_of(model, v, i) / total * model->targets[v.rows[i]];
    return mean;
}

/* Gives the winner. Of classes with equal shares it is the one whose voters are nearer. */
static size_t vote(const knn_model *model, voters v, double shares[MOST_CLASSES])
{
    double distances[MOST_CLASSES], total = 0;
    for (size_t c = 0; c < model->class_count; c++)
        shares[c] = distances[c] = 0;
    for (size_t i = 0; i < v.count; i++) {
        size_t c = (size_t)model->targets[v.rows[i]];
        shares[c] += weight_of(model, v, i);
        distances[c] += v.distances[i];
        total += weight_of(model, v, i);
    }
    size_t winner = 0;
    for (size_t c = 1; c < model->class_count; c++)
        if (shares[c] > shares[winner] || (shares[c] == shares[winner] && distances[c] < distances[winner]))
            winner = c;
    for (size_t c = 0; c < model->class_count; c++)
        shares[c] /= total;
    return winner;
}

/* The squared error; for classes that of the shares (the Brier score), which is steadier than a count of
 * misses. */
static double loss_of(const knn_model *model, voters v, double truth)
{
    if (model->class_count == 0)
        return pow(average(model, v) - truth, 2);
    double shares[MOST_CLASSES], loss = 0;
    vote(model, v, shares);
    for (size_t c = 0; c < model->class_count; c++)
        loss += pow(shares[c] - ((double)c == truth), 2);
    return loss;
}

static voters without_row(neighbor_lists lists, size_t query, uint32_t row)
{
    uint32_t *rows = lists.rows + query * lists.k;
    float *distances = lists.distances + query * lists.k;
    size_t count = 0;
    for (size_t i = 0; i < lists.k; i++) {
        rows[count] = rows[i];
        distances[count] = distances[i];
        count += rows[count] != row;
    }
    return (voters){rows, distances, count};
}

/* By leaving out each of a sample of the rows in turn. */
static err_code choose_k(ml_training *training, knn_model model, matrix x, size_t *out, err_info *err)
{
    arena *a = training->scratch;
    size_t count = size_min(x.rows, VALIDATED_ROWS), best = 0;
    uint32_t *sample = arena_array(a, count, sizeof *sample);
    if (!sample)
        return err_nomem(err);
    rng random = rng_new(training->spec->seed, 1);
    rng_sample(&random, x.rows, count, sample);
    matrix queries = matrix_take(a, x, sample, count);
    TRY(arena_status(a, err));
    neighbor_lists lists;
    TRY(neighbors_build(x, training->team, a, &model.index, err));
    TRY(neighbors_search(model.index, queries, candidates[COUNT_OF(candidates) - 1] + 1, training->team, a,
                         &lists, err));

    double losses[COUNT_OF(candidates)] = {};
    for (size_t i = 0; x.rows > 1 && i < count; i++) {
        voters all = without_row(lists, i, sample[i]);
        for (size_t c = 0; c < COUNT_OF(candidates); c++)
            losses[c] +=
                loss_of(&model, (voters){all.rows, all.distances, size_min(all.count, candidates[c])},
                        model.targets[sample[i]]);
    }
    for (size_t c = 1; c < COUNT_OF(candidates); c++)
        best = losses[c] < losses[best] ? c : best;
    *out = size_min(candidates[best], x.rows);
    return ERR_OK;
}

static err_code fit(ml_training *training, const examples *known, err_info *err)
{
    knn_params *params = training->params;
    ml_draft *draft = &training->draft;
    const outcomes *truth = &known->truth;
    encoded_rows encoded;
    TRY(encoder_apply(known->encoder, known->rows, training->team, training->scratch, &encoded, err));
    draft_add_matrix(draft, points_table, encoded.x);
    column *targets = table_add(draft_add_table(draft, targets_table, truth->rows), "target", COLUMN_NUMBER);
    table *settings = draft_add_table(draft, settings_table, 1);
    column *k = table_add(settings, "k", COLUMN_INTEGER),
           *by_distance = table_add(settings, "by_distance", COLUMN_BOOLEAN);
    TRY(draft_status(draft, err));
    for (size_t row = 0; row < truth->rows; row++)
        targets->numbers[row] = truth->class_count > 0 ? truth->classes[row] : truth->values[row];

    knn_model model = {.targets = targets->numbers,
                       .class_count = truth->class_count,
                       .by_distance = params->weights == WEIGHTS_DISTANCE};
    if (params->k == AUTO_COUNT)
        TRY(choose_k(training, model, encoded.x, &params->k, err));
    if (params->k > truth->rows && !known->is_trial) {
        draft_warn(draft, "k was lowered from %zu to %zu, the number of rows.", params->k, truth->rows);
        params->k = truth->rows;
    }
    k->integers[0] = (int64_t)params->k;
    by_distance->booleans[0] = (int8_t)model.by_distance;
    return ERR_OK;
}

static err_code open_model(ml_opening *opening, const encoder *e, size_t class_count, err_info *err)
{
    knn_model *model = arena_array(opening->arena, 1, sizeof *model);
    arena *scratch = arena_child(opening->arena);
    if (!model || !scratch)
        return err_nomem(err);
    const column *targets, *k, *by_distance;
    matrix points;
    TRY(artifact_column(opening->artifact, targets_table, "target", COLUMN_NUMBER, &targets, err));
    TRY(artifact_column(opening->artifact, settings_table, "k", COLUMN_INTEGER, &k, err));
    TRY(artifact_column(opening->artifact, settings_table, "by_distance", COLUMN_BOOLEAN, &by_distance, err));
    TRY(artifact_matrix(opening->artifact, points_table, e->width, scratch, &points, err));
    bool is_sound =
        targets->rows == points.rows && k->rows == 1 && k->integers[0] >= 1 && k->integers[0] <= GREATEST_K;
    for (size_t row = 0; class_count > 0 && row < targets->rows; row++)
        is_sound &= targets->numbers[row] >= 0 && targets->numbers[row] < (double)class_count;
    if (!is_sound)
        return artifact_damaged(targets_table, err);

    *model = (knn_model){
        e, nullptr, targets->numbers, class_count, (size_t)k->integers[0], by_distance->booleans[0] == 1};
    TRY(neighbors_build(points, opening->team, opening->arena, &model->index, err));
    arena_free(scratch);
    opening->state = model;
    opening->row_cost = neighbors_query_cost(model->index, model->k);
    return ERR_OK;
}

typedef struct {
    const knn_model *model;
    neighbor_lists lists;
    outcomes *out;
} election;

static void elect(void *context, slice s)
{
    const election *job = context;
    outcomes *out = job->out;
    for (size_t row = s.begin; row < s.end; row++) {
        voters v = {job->lists.rows + row * job->lists.k, job->lists.distances + row * job->lists.k,
                    job->lists.k};
        double shares[MOST_CLASSES];
        if (job->model->class_count == 0)
            out->values[row] = average(job->model, v);
        else
            out->classes[row] = (uint32_t)vote(job->model, v, shares);
        for (size_t c = 0; c < job->model->class_count; c++)
            out->probabilities[c * out->rows + row] = (float)shares[c];
    }
}

static err_code predict(const void *state, const table *rows, team *t, arena *a, outcomes *out,
                        encoded_rows *bound, err_info *err)
{
    election job = {.model = state, .out = out};
    TRY(encoder_apply(job.model->encoder, rows, t, a, bound, err));
    TRY(neighbors_search(job.model->index, bound->x, job.model->k, t, a, &job.lists, err));
    return parallel_for(t, rows->rows, ROWS_PER_SLICE, elect, &job, err);
}

static err_code erase(ml_erasing *erasing, err_info *err)
{
    TRY(erasing_drop_rows(erasing, points_table, err));
    return erasing_drop_rows(erasing, targets_table, err);
}

static const learner knn = {TASK_AUTO, fit, open_model, predict, erase};

static const char *const weight_names[] = {"uniform", "distance", nullptr};
static const char *const task_names[] = {"auto", "classification", "regression", nullptr};

static const param_spec specs[] = {
    {PARAM_FIELD(knn_params, k), .kind = PARAM_COUNT, .min = 1, .max = GREATEST_K, .automatic = true,
     .help = "How many neighbours vote. With auto, the best of 1 to 31 on the training part."},
    {PARAM_FIELD(knn_params, weights), .kind = PARAM_CHOICE, .choices = weight_names,
     .help = "Whether all neighbours count alike, or by the inverse of their distance."},
    {PARAM_FIELD(learning_params, task), .kind = PARAM_CHOICE, .choices = task_names,
     .help = "With auto, text, booleans and up to ten whole numbers are classes."},
    TEST_FRACTION_SPEC,
    POSITIVE_SPEC,
};

const ml_algorithm knn_algorithm = {
    .name = "knn",
    .summary = "Predicts a class or a number from the most similar training rows.",
    .params = {specs, COUNT_OF(specs), sizeof(knn_params)},
    LEARNING_BY(&knn),
};
