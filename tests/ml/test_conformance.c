/* What every algorithm in the registry must do. */
#include "ml/algorithm.h"
#include "ml/supervised/learner.h"
#include "support/learning.h"
#include "table/codec.h"

/* For the algorithms that must be told which of the sample's columns to read; null for the others. */
static json_t *required_params(int algorithm)
{
    json_t *by_name = quoted_json("{'basket_rules': {'basket': 'active', 'item': 'plan'},"
                                  "'map': {'lat': 'x0', 'lon': 'x1'}}");
    return json_object_get(by_name, ml_registry[algorithm]->name);
}

static bool needs_target(int algorithm)
{
    return ml_registry[algorithm]->plan == learning_plan;
}

static json_t *job_for(int algorithm)
{
    return json_in(test_arena, json_pack("{s:s, s:i, s:O*, s:s*}", "algorithm", ml_registry[algorithm]->name,
                                         "seed", 7, "params", required_params(algorithm), "target",
                                         needs_target(algorithm) ? "label" : nullptr));
}

/* Numbers with gaps, a category, a boolean and ids. */
static table *sample(size_t rows)
{
    static const char *const plans[] = {"free", "Pro", "", "pro ", "team"};
    table *t = blob_table(rows, 3, 4, 1);
    add_category(t, "plan", plans, COUNT_OF(plans));
    column *active = table_add(t, "active", COLUMN_BOOLEAN), *ids = table_add(t, "user_id", COLUMN_INTEGER);
    column *labels = table_add(t, "label", COLUMN_INTEGER);
    for (size_t row = 0; row < rows; row++) {
        labels->integers[row] = (int64_t)(row % 4 % 3);
        active->booleans[row] = (int8_t)(row % 3 - 1);
        ids->integers[row] = (int64_t)(rows - row) * 3;
        if (row % 17 == 5)
            t->columns[1]->numbers[row] = NAN;
    }
    return t;
}

static trained fit_with(int algorithm, const table *data, size_t threads)
{
    trained m;
    assert_ok(
        try_training(job_for(algorithm), data, team_in(test_arena, threads), test_arena, &m, &test_error));
    return m;
}

static span stored_bytes(const table *t)
{
    buffer chunk = {};
    assert_ok(table_encode(t, 0, t->rows, &chunk, &test_error));
    span copy = {arena_copy(test_arena, chunk.data, chunk.size, 1), chunk.size};
    buffer_destroy(&chunk);
    return copy;
}

/* A deep copy, by way of the stored form. */
static ml_artifact reloaded(const ml_artifact *artifact)
{
    ml_artifact copy = *artifact;
    assert_ok(
        json_parse(span_of(json_text(test_arena, artifact->report)), test_arena, &copy.report, &test_error));
    copy.tables = arena_copy(test_arena, artifact->tables, artifact->table_count, sizeof *copy.tables);
    for (size_t i = 0; i < copy.table_count; i++)
        assert_ok(
            table_decode(stored_bytes(copy.tables[i].table), test_arena, &copy.tables[i].table, &test_error));
    return copy;
}

START_TEST(the_thread_count_changes_nothing)
{
    const table *data = sample(70000);
    trained alone = fit_with(_i, data, 1), together = fit_with(_i, data, 3);
    ck_assert(json_equal(alone.artifact.report, together.artifact.report));
    ck_assert_uint_eq(alone.artifact.table_count, together.artifact.table_count);
    for (size_t i = 0; i < alone.artifact.table_count; i++)
        ck_assert_msg(span_equal(stored_bytes(alone.artifact.tables[i].table),
                                 stored_bytes(together.artifact.tables[i].table)),
                      "%s differs", alone.artifact.tables[i].name);
}

START_TEST(a_stored_model_answers_alike)
{
    const table *data = sample(400);
    trained fresh = fit_with(_i, data, 1), stored = {.artifact = reloaded(&fresh.artifact)};
    assert_ok(ml_open(&stored.artifact, nullptr, test_arena, &stored.model, &test_error));
    ck_assert_str_eq(json_text(test_arena, fresh.artifact.report),
                     json_text(test_arena, stored.artifact.report));
    if (ml_registry[_i]->predict)
        ck_assert(
            span_equal(stored_bytes(predictions(fresh, data)), stored_bytes(predictions(stored, data))));
}

START_TEST(predicting_the_training_rows_repeats_the_fit)
{
    const table *data = sample(3000);
    trained m = fit_with(_i, data, 2);
    const table *rows = artifact_find(&m.artifact, "rows");
    /* A detector scores a training row without itself, and takes a predicted one as new. */
    if (!rows || !ml_registry[_i]->predict || table_find(rows, "is_anomaly"))
        return;
    const table *answers = predictions(m, data);
    table *repeated = table_new(test_arena, rows->rows);
    table_attach(repeated, rows->columns[0]);
    for (size_t i = 1; i < rows->column_count; i++)
        table_attach(repeated, table_find(answers, rows->columns[i]->name));
    ck_assert(span_equal(stored_bytes(rows), stored_bytes(repeated)));
}

START_TEST(an_answer_does_not_depend_on_its_batch)
{
    if (!ml_registry[_i]->predict)
        return;
    const table *data = sample(300);
    trained m = fit_with(_i, data, 1);
    const table *together = predictions(m, data);
    for (uint32_t row = 0; row < data->rows; row++)
        ck_assert_str_eq(rows_text(predictions(m, table_take(test_arena, data, &row, 1)), 0, 1),
                         rows_text(together, row, 1));
    ck_assert_uint_eq(predictions(m, table_take(test_arena, data, nullptr, 0))->rows, 0);
}

static err_code parse_one(const ml_algorithm *algorithm, const param_spec *spec, json_t *value)
{
    json_t *given = json_in(test_arena, json_pack("{s:o}", spec->name, value));
    void *values;
    param_list alone = {spec, 1, algorithm->params.struct_size};
    param_context context = {test_ml_limits, sample(1), test_arena};
    err_code code = params_parse(alone, given, &context, &values, &test_error);
    if (code == ERR_OK) {
        const json_t *used = json_in(test_arena, params_report(alone, values));
        const json_t *echo = json_object_get(used, spec->name);
        ck_assert(json_is_number(value) ? json_number_value(echo) == json_number_value(value)
                                        : json_equal(echo, value));
    } else {
        ck_assert_str_eq(test_error.field, spec->name);
    }
    return code;
}

static void check_bounds(const ml_algorithm *algorithm, const param_spec *spec)
{
    double max = spec->counts_clusters ? (double)test_ml_limits.clusters : spec->max;
    bool whole = spec->kind == PARAM_COUNT;
    assert_ok(parse_one(algorithm, spec, json_real(spec->min)));
    assert_ok(parse_one(algorithm, spec, json_real(max)));
    double outside[] = {whole ? spec->min - 1 : nextafter(spec->min, -INFINITY),
                        whole ? max + 1 : nextafter(max, INFINITY), whole ? spec->min + 0.5 : -1e308};
    for (size_t i = 0; i < COUNT_OF(outside); i++)
        assert_fails(parse_one(algorithm, spec, json_real(outside[i])), ERR_INVALID, spec->name);
    ck_assert_int_eq(parse_one(algorithm, spec, json_string("auto")), spec->automatic ? ERR_OK : ERR_INVALID);
    ck_assert(spec->automatic || (spec->fallback >= spec->min && spec->fallback <= max));
}

START_TEST(each_parameter_keeps_its_bounds)
{
    const ml_algorithm *algorithm = ml_registry[_i];
    for (size_t i = 0; i < algorithm->params.count; i++) {
        const param_spec *spec = &algorithm->params.specs[i];
        assert_fails(parse_one(algorithm, spec, json_object()), ERR_INVALID, spec->name);
        if (spec->kind == PARAM_VALUE)
            continue;
        assert_fails(parse_one(algorithm, spec, json_true()), ERR_INVALID, spec->name);
        assert_fails(parse_one(algorithm, spec, json_string("nonsense")), ERR_INVALID,
                     spec->kind == PARAM_COLUMN ? "nonsense" : spec->name);
        if (spec->kind == PARAM_COUNT || spec->kind == PARAM_REAL)
            check_bounds(algorithm, spec);
        for (const char *const *choice = spec->choices; choice && *choice; choice++)
            assert_ok(parse_one(algorithm, spec, json_string(*choice)));
    }
}

START_TEST(the_report_shows_the_values_used)
{
    team *t = team_in(test_arena, 2);
    trained m;
    assert_ok(try_training(job_for(_i), sample(200), t, test_arena, &m, &test_error));
    ck_assert_uint_eq(json_object_size(json_object_get(m.artifact.report, "params")),
                      ml_registry[_i]->params.count);
    ck_assert_ptr_null(strstr(report_text(m, "params"), "'auto'"));
    const char *stage;
    ck_assert_double_eq_tol(team_progress(t, &stage), ML_FIT_PROGRESS, 1e-3);
    assert_holds(rows_text(ml_algorithms(test_arena), _i, 1), ml_registry[_i]->name);
}

START_TEST(a_canceled_fit_stops)
{
    team *t = team_in(test_arena, 2);
    team_cancel(t);
    trained m;
    ck_assert_int_eq(try_training(job_for(_i), sample(500), t, test_arena, &m, &test_error), ERR_CANCELED);
}

typedef struct {
    const json_t *job;
    const table *data;
    trained expected;
} attempt;

/* A failure that is survived must not change the result either. */
static err_code train_and_predict(void *context, arena *a, err_info *err)
{
    const attempt *job = context;
    trained m;
    table *answers;
    TRY(try_training(job->job, job->data, nullptr, a, &m, err));
    ck_assert(json_equal(m.artifact.report, job->expected.artifact.report));
    err_code code = ml_predict(m.model, &(ml_question){.rows = job->data}, a, &answers, err);
    if (code != ERR_OK)
        return code == ERR_INVALID ? ERR_OK : code;
    return ml_algorithms(a) ? ERR_OK : err_nomem(err);
}

START_TEST(every_allocation_may_fail)
{
    attempt job = {.job = job_for(_i), .data = sample(12)};
    job.expected = fit_with(_i, job.data, 1);
    fail_each_allocation(train_and_predict, &job);
}

/* Damage may go unnoticed, but then the model must still answer. */
static err_code open_damaged(const ml_artifact *artifact, const table *data)
{
    trained m = {.artifact = *artifact};
    err_code code = ml_open(artifact, nullptr, test_arena, &m.model, &test_error);
    table *answers;
    if (code == ERR_OK)
        code = ml_predict(m.model, &(ml_question){.rows = data}, test_arena, &answers, &test_error);
    ck_assert_msg(code == ERR_OK || code == ERR_CORRUPT || code == ERR_INVALID, "%s", test_error.detail);
    return code;
}

static size_t count_floats(const column *c, float wanted)
{
    size_t count = 0;
    for (size_t i = 0; i < c->child_count; i++)
        count += count_floats(c->children[i], wanted);
    for (size_t row = 0; c->type == COLUMN_FLOAT && row < c->rows; row++)
        count += c->floats[row] == wanted;
    return count;
}

/* How often a model's private tables hold the first encoded value of that row. */
static size_t copies_of(const ml_artifact *artifact, const table *row)
{
    ml_erasing e = {.artifact = *artifact, .arena = test_arena, .erased = row};
    matrix x;
    size_t count = 0;
    for (size_t i = 0; erasing_encode(&e, false, &x, &test_error) == ERR_OK && i < artifact->table_count; i++)
        for (size_t j = 0; x.rows > 0 && j < artifact->tables[i].table->column_count; j++)
            count += count_floats(artifact->tables[i].table->columns[j], x.values[0]);
    return count;
}

START_TEST(an_erased_row_leaves_no_copy_and_the_others_stay)
{
    const table *data = sample(300);
    trained m = fit_with(_i, data, 1);
    ml_artifact stored = reloaded(&m.artifact);
    dictionary *ids = dictionary_new(test_arena, 1);
    dictionary_add(ids, span_of("879"));
    ml_erasure request = {"user_id", ids, .rows = table_take(test_arena, data, &(uint32_t){7}, 1),
                          .own_values = ids};
    ml_erased done;
    assert_ok(ml_erase(&stored, &request, test_arena, &done, &test_error));
    ck_assert_uint_eq(copies_of(&stored, request.rows), 0);
    for (size_t i = 0; i < stored.table_count; i++) {
        const table *before = m.artifact.tables[i].table, *after = stored.tables[i].table;
        if (strcmp(after->columns[0]->name, "id") != 0)
            continue;
        ck_assert(done.is_changed && after->rows == before->rows - 1);
        ck_assert_ptr_null(strstr(rows_text(after, 0, after->rows), "'id':'879'"));
    }
    trained erased = {.artifact = stored};
    assert_ok(ml_open(&stored, nullptr, test_arena, &erased.model, &test_error));
    if (ml_registry[_i]->grouping) {
        const table *later = table_slice(test_arena, data, 8, 200);
        const char *field = ml_registry[_i]->grouping->number;
        ck_assert_mem_eq(table_find(predictions(erased, later), field)->integers,
                         table_find(predictions(m, later), field)->integers, 200 * sizeof(int64_t));
    }
}

static void spoil(column *c, int64_t value)
{
    if (c->rows == 0)
        return;
    if (c->type == COLUMN_INTEGER)
        c->integers[0] = value;
    else if (c->type == COLUMN_NUMBER)
        c->numbers[0] = value < 0 ? NAN : 1e308;
    else if (c->type == COLUMN_FLOAT)
        c->floats[0] = value < 0 ? NAN : 3e38F;
}

static void damage_columns(const ml_artifact *sound, size_t index, const table *data)
{
    static const int64_t values[] = {-1, 0, 3, INT64_MAX};
    for (size_t i = 0; i < sound->tables[index].table->column_count; i++) {
        for (size_t v = 0; v < COUNT_OF(values); v++) {
            ml_artifact spoiled = reloaded(sound);
            spoil(spoiled.tables[index].table->columns[i], values[v]);
            open_damaged(&spoiled, data);
        }
        ml_artifact renamed = reloaded(sound);
        renamed.tables[index].table->columns[i]->name = "other";
        err_code code = open_damaged(&renamed, data);
        ck_assert(code == ERR_CORRUPT || sound->tables[index].name[0] != '_');
    }
}

START_TEST(a_damaged_artifact_is_refused)
{
    const table *data = sample(60);
    trained m = fit_with(_i, data, 1);
    for (size_t i = 0; i < m.artifact.table_count; i++) {
        ml_artifact damaged = reloaded(&m.artifact);
        damaged.tables[i].name = "lost";
        ck_assert_int_eq(open_damaged(&damaged, data), ERR_CORRUPT);
        damaged.tables[i] = (named_table){m.artifact.tables[i].name, table_new(test_arena, 0)};
        ck_assert_int_eq(open_damaged(&damaged, data), ERR_CORRUPT);
        damaged.tables[i].table = table_take(test_arena, m.artifact.tables[i].table, nullptr, 0);
        open_damaged(&damaged, data);
        damage_columns(&m.artifact, i, data);
    }
    m.artifact.report = quoted_json("{'algorithm':'from_the_future'}");
    ck_assert_int_eq(open_damaged(&m.artifact, data), ERR_CORRUPT);
}

START_TEST(degenerate_data_gives_a_finite_model)
{
    if (required_params(_i) || needs_target(_i))
        return;
    static const char *const datasets[] = {
        "a,b:t\n1,x",
        "a,b\n1,2\n1,2\n1,2\n1,2",
        "a,b\n1,5\n2,5\n3,5\n9,5",
        "a,b\n1,\n,\n3,\n,",
        "a,b\n1.7e308,1e-310\n-1.7e308,0\n0,3e-310\n1e300,0",
    };
    for (size_t i = 0; i < COUNT_OF(datasets); i++) {
        const table *data = typed_table(datasets[i]);
        trained m = fit_with(_i, data, 2);
        if (!ml_registry[_i]->predict)
            continue;
        const char *answers = rows_text(predictions(m, data), 0, data->rows);
        ck_assert_msg(!strstr(answers, "null"), "%s gives %s", datasets[i], answers);
    }
}

void add_tests(TCase *tests)
{
    int count = 0;
    while (ml_registry[count])
        count++;
    tcase_add_loop_test(tests, the_thread_count_changes_nothing, 0, count);
    tcase_add_loop_test(tests, a_stored_model_answers_alike, 0, count);
    tcase_add_loop_test(tests, predicting_the_training_rows_repeats_the_fit, 0, count);
    tcase_add_loop_test(tests, an_answer_does_not_depend_on_its_batch, 0, count);
    tcase_add_loop_test(tests, each_parameter_keeps_its_bounds, 0, count);
    tcase_add_loop_test(tests, the_report_shows_the_values_used, 0, count);
    tcase_add_loop_test(tests, a_canceled_fit_stops, 0, count);
    tcase_add_loop_test(tests, every_allocation_may_fail, 0, count);
    tcase_add_loop_test(tests, a_damaged_artifact_is_refused, 0, count);
    tcase_add_loop_test(tests, an_erased_row_leaves_no_copy_and_the_others_stay, 0, count);
    tcase_add_loop_test(tests, degenerate_data_gives_a_finite_model, 0, count);
}
