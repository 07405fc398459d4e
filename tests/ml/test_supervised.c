#include "base/random.h"
#include "ml/algorithm.h"
#include "support/documents.h"
#include "support/learning.h"

static json_t *metrics_of(trained m)
{
    return json_object_get(m.artifact.report, "metrics");
}

static double coefficient(trained m, const char *term)
{
    const column *terms = model_column(m, "coefficients", "term");
    for (size_t row = 0; row < terms->rows; row++)
        if (span_equal(column_text(terms, row), span_of(term)))
            return model_column(m, "coefficients", "value")->numbers[row];
    ck_abort_msg("there is no term %s", term);
}

static bool use_set(int number)
{
    const char *chosen;
    return ml_choose_instruction_set((const char *[]){"base", "avx2", "avx512"}[number], &chosen,
                                     &test_error) == ERR_OK;
}

START_TEST(coefficients_are_in_the_users_units)
{
    if (!use_set(_i))
        return;
    buffer text = {};
    buffer_append_string(&text, "a,plan:t,member:b,y");
    for (int i = 0; i < 500; i++) {
        double a = 1000 + i % 37, y = 7 - 3 * a + 0.5 * a * a + (i % 3 == 0 ? 40 : 0) + 2 * (i % 2);
        buffer_printf(&text, "\n%g,%s,%d,%.17g", a, i % 3 == 0 ? "pro" : "free", i % 2, y);
    }
    trained m = train_model("{'algorithm':'linear','target':'y','params':{'degree':2}}",
                            typed_table(text_of_buffer(&text)));
    ck_assert_double_eq_tol(coefficient(m, "intercept"), 7, 1e-5);
    ck_assert_double_eq_tol(coefficient(m, "a"), -3, 1e-8);
    ck_assert_double_eq_tol(coefficient(m, "a^2"), 0.5, 1e-11);
    ck_assert_double_eq_tol(coefficient(m, "plan=pro"), 40, 1e-9);
    ck_assert_double_eq_tol(coefficient(m, "member"), 2, 1e-9);
    assert_has(metrics_of(m), "{'train': {'rows': 333}, 'test': {'rows': 167}, 'diagnosis': 'good'}");
}

START_TEST(a_tenth_degree_keeps_its_digits)
{
    table *data = table_new(test_arena, 60);
    double *x = table_add(data, "x", COLUMN_NUMBER)->numbers,
           *y = table_add(data, "y", COLUMN_NUMBER)->numbers;
    for (size_t row = 0; row < data->rows; row++) {
        x[row] = (double)row / 16 - 1;
        y[row] = 0;
        for (int power = 0; power <= 10; power++)
            y[row] = y[row] * x[row] + 1;
    }
    trained m = train_model("{'algorithm':'linear','target':'y','params':{'degree':10}}", data);
    for (size_t term = 0; term <= 10; term++)
        ck_assert_double_eq_tol(model_column(m, "coefficients", "value")->numbers[term], 1, 1e-9);
}

START_TEST(collinear_columns_are_named_and_unlabelled_rows_counted)
{
    const table *data = typed_table(
        "a,b,other,sum,y\n1,0,5,1,10\n2,1,3,3,21\n9,9,9,18,\n3,5,4,8,35\n4,2,9,6,42\n5,7,1,12,57\n0,1,1,1,1");
    trained m = train_model("{'algorithm':'linear','target':'y','params':{'test_fraction':0}}", data);
    assert_holds(report_text(m, "warnings"), "'sum' is collinear with 'a', 'b', so");
    assert_holds(report_text(m, "warnings"), "Skipped 1 rows");
    ck_assert_int_eq(model_column(m, "rows", "id")->integers[2], 4);
    const table *answers = predictions(m, typed_table("b,a,sum,other\n1,5,6,0"));
    ck_assert_double_eq_tol(table_find(answers, "prediction")->numbers[0], 51, 1e-9);
}

/* At the optimum, each term times the residuals equals the penalty's pull. The cases take both solvers. */
START_TEST(linear_weights_are_the_optimum)
{
    size_t rows = _i & 1 ? 20011 : 700;
    double l2 = _i & 2 ? 50 : 0;
    table *data = blob_table(rows, 5, 3, 4);
    column **x = data->columns;
    for (size_t row = 0; _i & 4 && row < rows; row++)
        x[2]->numbers[row] = x[0]->numbers[row] - 2 * x[1]->numbers[row];
    const char *job = textf("{'algorithm':'linear','target':'x4','scale':'none','params':{'l2':%g}}", l2);
    trained m = train_model(job, data);
    const double *fitted = model_column(m, "rows", "prediction")->numbers;
    for (size_t j = 0; j < 4; j++) {
        double pull = 0;
        for (size_t row = 0; row < rows; row++)
            pull += x[j]->numbers[row] * (x[4]->numbers[row] - fitted[row]);
        ck_assert_double_eq_tol(pull, l2 * coefficient(m, x[j]->name), 1e-5);
    }
    ck_assert((strstr(report_text(m, "warnings"), "'x2' is collinear") != nullptr) == (_i & 4 && l2 == 0));
}

START_TEST(a_constant_target_has_no_r2)
{
    trained m = train_model("{'algorithm':'linear','target':'y'}", typed_table("a,y\n1,5\n2,5\n3,5"));
    assert_has(metrics_of(m), "{'train': {'r2': null, 'rmse': 0}}");
    assert_fails(training_error("{'algorithm':'logistic','target':'y'}", typed_table("a,y\n1,5\n2,5")),
                 ERR_INVALID, "one value");
    assert_fails(training_error("{'algorithm':'knn'}", typed_table("a,y\n1,5")), ERR_INVALID, "'target'");
}

/* The last two days break the trend, which a model that had seen them would not miss by exactly 100. */
START_TEST(with_a_date_the_latest_rows_are_the_test)
{
    const table *data = typed_table("day:d,y\n19005,110\n19000,0\n19001,2\n19004,108\n19002,4\n19003,6");
    trained m = train_model("{'algorithm':'linear','target':'y','features':['day']}", data);
    ck_assert_double_eq_tol(number_at(metrics_of(m), "test.mae"), 100, 1e-6);
    assert_has(metrics_of(m), "{'diagnosis': 'overfit'}");
}

START_TEST(all_ways_to_say_yes_are_one_class)
{
    const table *data = typed_table("x,y:t\n0,N\n1,no\n2,0\n8,Y\n9,yes\n10,Yes\n11,true\n12,1");
    trained m = train_model("{'algorithm':'logistic','target':'y','params':{'test_fraction':0}}", data);
    assert_has(m.artifact.report, "{'params': {'positive': 'Y'}}");
    assert_has(metrics_of(m), "{'train': {'confusion': {'N': {'N': 3, 'Y': 0}, 'Y': {'N': 0, 'Y': 5}}}}");

    data = typed_table("x,y:t\n0,n\n1,no\n2,s\n3,s");
    m = train_model("{'algorithm':'knn','target':'y'}", data);
    ck_assert_uint_eq(model_column(m, "rows", "probabilities")->child_count, 3);
}

START_TEST(a_class_too_rare_to_test_is_not_called_good)
{
    const table *data = typed_table("x,y:t\n0,ok\n1,ok\n2,ok\n3,ok\n4,ok\n5,ok\n50,fraud");
    assert_has(metrics_of(train_model("{'algorithm':'logistic','target':'y'}", data)),
               "{'diagnosis': 'untested'}");
}

START_TEST(separable_classes_stay_finite)
{
    const table *data = typed_table("x,y:i\n-3,0\n-2,0\n-1,0\n1,1\n2,1\n3,1");
    for (int l2 = 0; l2 <= 1; l2++) {
        trained m = train_model(
            textf("{'algorithm':'logistic','target':'y','params':{'l2':%d,'test_fraction':0}}", l2), data);
        ck_assert_int_eq(json_is_true(value_at(metrics_of(m), "converged")), l2);
        ck_assert_int_eq(strstr(report_text(m, "warnings"), "separate") == nullptr, l2);
        ck_assert_double_gt(coefficient(m, "x"), 0);
        ck_assert_str_eq(
            rows_text(predictions(m, typed_table("x\n-1e6\n1e6")), 0, 2),
            "{'prediction':0,'probabilities':{'0':1,'1':0}},{'prediction':1,'probabilities':{'0':0,'1':1}}");
    }
}

/* At the optimum, each term's sum of errors balances its penalty. The largest size is fitted by samples. */
START_TEST(logistic_weights_are_the_optimum)
{
    size_t classes = 2 + (size_t)_i % 2, rows = _i < 2 ? 900 : 70000;
    table *data = blob_table(rows, 2, 1, 9);
    const double *x = data->columns[0]->numbers;
    int64_t *y = table_add(data, "y", COLUMN_INTEGER)->integers;
    rng r = rng_new(4, 0);
    for (size_t row = 0; row < rows; row++)
        y[row] = x[row] - x[0] + rng_normal(&r) > 0 ? 1 : classes == 3 && row % 3 == 0 ? 2 : 0;
    trained m = train_model(
        "{'algorithm':'logistic','target':'y','scale':'none','params':{'l2':5,'test_fraction':0}}", data);
    const column *chances = model_column(m, "rows", "probabilities");
    size_t own = 0;
    while (strcmp(chances->children[own]->name, "1") != 0)
        own++;
    double errors = 0, pull = 0;
    for (size_t row = 0; row < rows; row++) {
        double error = (y[row] == 1) - (double)chances->children[own]->floats[row];
        errors += error;
        pull += error * (x[row] - x[0]);
    }
    double weight = model_column(m, "coefficients", "value")->numbers[classes == 2 ? 1 : own * 3 + 1];
    ck_assert_double_eq_tol(errors, 0, 1e-5 * (double)rows);
    ck_assert_double_eq_tol(pull, 5 * weight, 1e-5 * (double)rows);
    assert_has(metrics_of(m), "{'converged': true}");
}

START_TEST(a_tied_vote_goes_to_the_nearer_class)
{
    const table *data = typed_table("x,y:t\n0,a\n10,b\n50,a");
    trained m = train_model("{'algorithm':'knn','target':'y','params':{'k':2,'test_fraction':0}}", data);
    ck_assert_str_eq(rows_text(predictions(m, typed_table("x\n6")), 0, 1),
                     "{'prediction':'b','probabilities':{'a':0.5,'b':0.5}}");

    const char *job = "{'algorithm':'knn','target':'y','scale':'none','params':{'k':2,'weights':'distance'}}";
    const table *answers =
        predictions(train_model(job, typed_table("x,y\n0,0.5\n4,8.5\n50,1")), typed_table("x\n1\n4"));
    ck_assert_str_eq(rows_text(answers, 0, 2), "{'prediction':2.5},{'prediction':8.5}");
}

/* With k = 3, the lone 'yes' among the 'no's is outvoted. */
START_TEST(the_measures_are_the_textbooks)
{
    const table *data = typed_table(
        "x,y:t\n0,no\n1,no\n2.1,yes\n3.3,no\n4.6,no\n20,yes\n21,yes\n22,yes\n40,no\n41,no\n42,no");
    trained m = train_model("{'algorithm':'knn','target':'y','params':{'k':3,'test_fraction':0}}", data);
    assert_has(metrics_of(m), "{'test': null, 'train': {'precision': 1, 'recall': 0.75, 'specificity': 1,"
                              "'confusion': {'no': {'no': 7, 'yes': 0}, 'yes': {'no': 1, 'yes': 3}}}}");
    ck_assert_double_eq_tol(number_at(metrics_of(m), "train.f1"), 6.0 / 7, 1e-12);
    ck_assert_double_eq_tol(number_at(metrics_of(m), "train.roc_auc"), (21 + 3 + 2) / 28.0, 1e-12);
}

START_TEST(noise_wants_a_large_k_and_the_split_is_stratified)
{
    table *data = blob_table(600, 2, 1, 2);
    add_category(data, "y", (const char *[]){"a", "a", "a", "b"}, 4);
    trained chosen = train_model("{'algorithm':'knn','target':'y'}", data);
    ck_assert_double_ge(number_at(chosen.artifact.report, "params.k"), 13);
    const json_t *tested = value_at(metrics_of(chosen), "test.confusion.b");
    ck_assert_double_eq(number_at(tested, "a") + number_at(tested, "b"), 50);
    assert_has(metrics_of(train_model("{'algorithm':'knn','target':'y','params':{'k':1}}", data)),
               "{'diagnosis': 'overfit'}");
    assert_has(metrics_of(train_model("{'algorithm':'logistic','target':'y'}", data)),
               "{'diagnosis': 'underfit'}");
}

START_TEST(degenerate_data_gives_finite_predictions)
{
    static const char *const datasets[] = {"a,y\n1,2", "a,y\n1,2\n1,3\n1,2", "a,b,y\n1,,0\n,,1\n3,,0\n,2,1",
                                           "a,y\n1.7e308,0\n-1.7e308,1\n0,1\n1e-310,0"};
    const char *algorithm = (const char *[]){"knn", "linear", "logistic"}[_i];
    for (size_t i = _i == 2; i < COUNT_OF(datasets); i++) {
        const table *data = typed_table(datasets[i]);
        trained m = train_model(textf("{'algorithm':'%s','target':'y'}", algorithm), data);
        ck_assert_ptr_null(strstr(rows_text(predictions(m, data), 0, data->rows), "null"));
    }
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, coefficients_are_in_the_users_units, 0, 3);
    tcase_add_test(tests, a_tenth_degree_keeps_its_digits);
    tcase_add_test(tests, collinear_columns_are_named_and_unlabelled_rows_counted);
    tcase_add_loop_test(tests, linear_weights_are_the_optimum, 0, 8);
    tcase_add_test(tests, a_constant_target_has_no_r2);
    tcase_add_test(tests, with_a_date_the_latest_rows_are_the_test);
    tcase_add_test(tests, all_ways_to_say_yes_are_one_class);
    tcase_add_test(tests, a_class_too_rare_to_test_is_not_called_good);
    tcase_add_test(tests, separable_classes_stay_finite);
    tcase_add_loop_test(tests, logistic_weights_are_the_optimum, 0, 4);
    tcase_add_test(tests, a_tied_vote_goes_to_the_nearer_class);
    tcase_add_test(tests, the_measures_are_the_textbooks);
    tcase_add_test(tests, noise_wants_a_large_k_and_the_split_is_stratified);
    tcase_add_loop_test(tests, degenerate_data_gives_finite_predictions, 0, 3);
}
