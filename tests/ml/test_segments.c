/* Segments from a table of customers. */
#include "base/random.h"
#include "ml/algorithm.h"
#include "support/learning.h"

static const char automatic[] = "{'algorithm':'segments'}";

/* Spending with a tail so long that plain scaling would put nearly everyone in one segment. */
static table *spenders(size_t rows, double unit)
{
    table *t = table_new(test_arena, rows);
    column *spend = table_add(t, "spend", COLUMN_NUMBER), *visits = table_add(t, "visits", COLUMN_NUMBER);
    rng r = rng_new(3, 0);
    for (size_t row = 0; row < rows; row++) {
        double wealth = rng_normal(&r);
        spend->numbers[row] = unit * exp(2.5 * wealth + rng_normal(&r));
        visits->numbers[row] = ceil(exp(wealth + rng_normal(&r)));
    }
    return t;
}

START_TEST(a_long_tail_still_gives_segments_of_workable_sizes)
{
    trained m = train_model(automatic, spenders(5000, 1));
    const column *shares = model_column(m, "segments", "share");
    ck_assert(shares->rows >= 3 && shares->rows <= 8);
    for (size_t i = 0; i < shares->rows; i++)
        ck_assert(shares->numbers[i] >= 0.02 && shares->numbers[i] <= 0.7);
    assert_holds(report_text(m, "metrics"), "'logarithmic':['spend','visits']");

    trained plain = train_model("{'algorithm':'segments','scale':'standard'}", spenders(5000, 1));
    assert_holds(report_text(plain, "warnings"), "more than 70%");
}

START_TEST(the_unit_of_an_amount_changes_nothing)
{
    const column *euros = model_column(train_model(automatic, spenders(1000, 1)), "customers", "segment");
    const column *cents = model_column(train_model(automatic, spenders(1000, 128)), "customers", "segment");
    ck_assert_mem_eq(euros->integers, cents->integers, euros->rows * sizeof(int64_t));
}

/* Once as a word, and once as a number. */
START_TEST(sex_splits_no_segment)
{
    static const char *const sexes[] = {"f", "m"};
    table *data = blob_table(1000, 2, 5, 4);
    column *coded = _i ? table_add(data, "sex", COLUMN_INTEGER) : nullptr;
    for (size_t row = 0; coded && row < data->rows; row++)
        coded->integers[row] = (int64_t)(row % 2) + 1;
    if (!coded)
        add_category(data, "sex", sexes, 2);
    const column *segments = model_column(train_model(automatic, data), "customers", "segment");
    for (size_t row = 5; row < data->rows; row++)
        ck_assert_int_eq(segments->integers[row], segments->integers[row - 5]);
}

START_TEST(real_groups_are_stable_and_slices_of_a_ball_are_not)
{
    trained real = train_model(automatic, blob_table(900, 6, 4, 1));
    const column *firm = model_column(real, "segments", "stability");
    ck_assert_uint_eq(firm->rows, 4);
    for (size_t i = 0; i < firm->rows; i++)
        ck_assert_double_gt(firm->numbers[i], 0.95);
    assert_holds(report_text(train_model(automatic, blob_table(900, 6, 1, 1)), "warnings"),
                 "stability below");
}

static size_t retrained_k(const table *data, trained live)
{
    ml_spec *spec;
    ml_artifact next;
    table_summary summary = {.rows = data->rows, .schema = table_take(test_arena, data, nullptr, 0)};
    assert_ok(ml_spec_parse(quoted_json(automatic), nullptr, &summary, test_ml_limits, test_arena, &spec,
                            &test_error));
    ml_history history = {.live = &live.artifact, .unused_number = 8};
    assert_ok(ml_fit(spec, data, &history, nullptr, test_arena, &next, &test_error));
    return artifact_find(&next, "segments")->rows;
}

START_TEST(a_retrain_keeps_its_k_unless_another_is_clearly_better)
{
    const char *six = "{'algorithm':'segments','params':{'k':6}}";
    const table *continuum = blob_table(2000, 2, 1, 2), *groups = blob_table(2000, 3, 3, 2);
    ck_assert_uint_ne(model_column(train_model(automatic, continuum), "segments", "size")->rows, 6);
    ck_assert_uint_eq(retrained_k(continuum, train_model(six, continuum)), 6);
    ck_assert_uint_eq(retrained_k(groups, train_model(six, groups)), 3);
}

START_TEST(training_customers_are_predicted_into_their_segments)
{
    const table *data = spenders(3000, 1);
    trained m = train_model(automatic, data);
    ck_assert_mem_eq(table_find(predictions(m, data), "segment")->integers,
                     model_column(m, "customers", "segment")->integers, data->rows * sizeof(int64_t));
}

static err_code view(trained m, const char *name, table **out)
{
    ml_view_request request = {.name = name, .table = "customers", .id = "b", .depth = 2};
    return ml_model_view(m.model, &request, test_arena, out, &test_error);
}

START_TEST(similar_customers_are_the_nearest_in_features_of_any_name)
{
    const table *data = typed_table("id:t,segment,name\na,0,0\nb,10,10\nc,11,10\nd,30,30\ne,8,8");
    trained m = train_model("{'algorithm':'segments','features':['segment','name']}", data);
    ck_assert_double_eq(model_column(m, "customers", "name_input")->numbers[3], 30);
    table *found;
    assert_ok(view(m, "similar", &found));
    ck_assert_uint_eq(found->rows, 2);
    assert_holds(rows_text(found, 0, 1), "'id':'c'");
    assert_holds(rows_text(found, 1, 1), "'id':'e'");
    assert_fails(view(m, "recommendations", &found), ERR_INVALID, "'item'");
    assert_fails(view(m, "friends", &found), ERR_NOT_FOUND, "customers/{id}/similar");
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_long_tail_still_gives_segments_of_workable_sizes);
    tcase_add_test(tests, the_unit_of_an_amount_changes_nothing);
    tcase_add_loop_test(tests, sex_splits_no_segment, 0, 2);
    tcase_add_test(tests, real_groups_are_stable_and_slices_of_a_ball_are_not);
    tcase_add_test(tests, a_retrain_keeps_its_k_unless_another_is_clearly_better);
    tcase_add_test(tests, training_customers_are_predicted_into_their_segments);
    tcase_add_test(tests, similar_customers_are_the_nearest_in_features_of_any_name);
}
