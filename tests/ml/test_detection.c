/* What all detectors share, and the three that go by distances. */
#include <stdlib.h>

#include "base/random.h"
#include "ml/algorithm.h"
#include "support/documents.h"
#include "support/learning.h"

static const char *const detectors[] = {"anomaly", "iforest", "lof", "knn_distance", "cluster_distance"};

static trained detect(const char *algorithm, const char *fields, const table *data)
{
    return train_model(textf("{'algorithm':'%s'%s}", algorithm, fields), data);
}

static const table *ask(trained m, const table *rows, const char *option, const char *value)
{
    table *answers;
    ml_question question = {.rows = rows, .options = &(name_value){option, value}, .option_count = 1};
    assert_ok(ml_predict(m.model, &question, test_arena, &answers, &test_error));
    return answers;
}

static double flagged_share(const table *answers)
{
    double flagged = 0;
    for (size_t row = 0; row < answers->rows; row++)
        flagged += table_find(answers, "is_anomaly")->booleans[row];
    return flagged / (double)answers->rows;
}

/* Amounts that often repeat, and shops of which a few are common and many are seen only once. */
static table *payments(size_t rows, uint64_t seed)
{
    table *t = table_new(test_arena, rows);
    column *amount = table_add(t, "amount", COLUMN_NUMBER), *age = table_add(t, "age", COLUMN_NUMBER);
    column *shop = table_add(t, "shop", COLUMN_TEXT);
    rng r = rng_new(seed, 0);
    for (size_t row = 0; row < rows; row++) {
        amount->numbers[row] = round(exp(3 + rng_normal(&r) / 2));
        age->numbers[row] = row % 50 == 0 ? NAN : round(40 + 10 * rng_normal(&r));
        column_push_text(test_arena, shop, span_of(textf("s%.0f", pow(1 - rng_uniform(&r), -1))));
    }
    return t;
}

START_TEST(new_rows_are_flagged_at_the_rate)
{
    trained m = detect(detectors[_i], "", payments(6000, 1));
    const table *fresh = payments(10000, 2);
    ck_assert_double_eq_tol(flagged_share(predictions(m, fresh)), 0.01, 0.005);
    ck_assert_double_eq_tol(flagged_share(ask(m, fresh, "alert_rate", "0.1")), 0.1, 0.02);
}

START_TEST(an_unseen_category_is_flagged_and_named)
{
    static const char *const countries[] = {"DE", "FR", "DE", "NL"};
    table *data = blob_table(2000, 2, 1, 1), *row = table_take(test_arena, data, &(uint32_t){}, 1);
    add_category(data, "country", countries, COUNT_OF(countries));
    add_category(row, "country", (const char *[]){"XX"}, 1);
    assert_holds(rows_text(predictions(detect(detectors[_i], "", data), row), 0, 1),
                 "'is_anomaly':true,'reasons':[{'feature':'country','value':'XX','typical':'");
}

START_TEST(reasons_are_in_the_users_units)
{
    buffer text = {};
    buffer_append_string(&text, "amount,seen:d,member:b");
    for (int i = 0; i < 300; i++)
        buffer_printf(&text, "\n%g,%d,1", i % 3 ? 19.99 : 24.5, 19000 + i % 2);
    trained m =
        detect("knn_distance", ",'features':['amount','seen','member']", typed_table(text_of_buffer(&text)));
    const table *answers = predictions(
        m, typed_table("amount,seen:d,member:b\n-500,19000,1\n19.99,20000,1\n19.99,19000,0\n19.99,19000,1"));
    assert_holds(rows_text(answers, 0, 1), "[{'feature':'amount','value':-500,'typical':19.99,'share':1}]");
    assert_holds(rows_text(answers, 1, 1), "'value':'2024-10-04T00:00:00Z','typical':'2022-01-09T00:00:00Z'");
    assert_holds(rows_text(answers, 2, 1), "'value':false,'typical':true");
    ck_assert_ptr_null(strstr(rows_text(answers, 3, 1), "reasons"));
    assert_holds(
        rows_text(ask(m, typed_table("amount,seen:d,member:b\n20,19000,1"), "explain", "true"), 0, 1),
        "'reasons'");
}

START_TEST(a_wild_value_does_not_drag_the_typical_one_along)
{
    trained m = detect("anomaly", ",'features':['amount','age']", payments(3000, 1));
    json_t *answer = quoted_json(rows_text(predictions(m, typed_table("amount,age\n5000,40")), 0, 1));
    assert_has(answer, "{'reasons': [{'feature': 'amount'}]}");
    ck_assert_double_eq_tol(number_at(answer, "reasons.0.typical"), 22, 5);
}

START_TEST(a_training_row_is_not_its_own_neighbour)
{
    const table *data = typed_table("v\n0\n1\n2\n10");
    trained m = detect("knn_distance", ",'scale':'none','params':{'neighbors':1}", data);
    assert_holds(rows_text(artifact_find(&m.artifact, "rows"), 3, 1), "'score':8,'p_value':0.4,");
    assert_holds(rows_text(predictions(m, data), 3, 1), "'score':0,'p_value':1,");
    assert_holds(report_text(m, "warnings"), "at least 99 ordinary training rows");
}

START_TEST(duplicates_do_not_outrank_the_real_outlier)
{
    table *data = table_new(test_arena, 51);
    double *values = table_add(data, "v", COLUMN_NUMBER)->numbers;
    for (int i = 0; i < 51; i++)
        values[i] = i < 30 ? 5 : i < 50 ? 5 + (i - 29) / 100.0 : 50;
    const float *scores =
        model_column(detect("lof", ",'params':{'neighbors':10}", data), "rows", "score")->floats;
    for (int i = 0; i < 50; i++)
        ck_assert(scores[i] < 3 && scores[50] > 100);
}

enum { POINTS = 300, K = 7 };

typedef struct {
    double distance;
    size_t row;
} neighbor;

static int by_distance(const void *left, const void *right)
{
    const neighbor *a = left, *b = right;
    return (a->distance > b->distance) - (a->distance < b->distance);
}

static double naive_density(neighbor lists[][POINTS], size_t row)
{
    double sum = 0;
    for (size_t i = 1; i <= K; i++)
        sum += fmax(lists[row][i].distance, lists[lists[row][i].row][K].distance);
    return K / sum;
}

START_TEST(lof_is_the_textbooks)
{
    static neighbor lists[POINTS][POINTS];
    const table *data = blob_table(POINTS, 2, 3, 5);
    const double *x = data->columns[0]->numbers, *y = data->columns[1]->numbers;
    for (size_t row = 0; row < POINTS; row++) {
        for (size_t other = 0; other < POINTS; other++)
            lists[row][other] = (neighbor){hypot(x[row] - x[other], y[row] - y[other]), other};
        qsort(lists[row], POINTS, sizeof(neighbor), by_distance);
    }
    trained m = detect("lof", ",'scale':'none','params':{'neighbors':7}", data);
    for (size_t row = 0; row < POINTS; row++) {
        double sum = 0;
        for (size_t i = 1; i <= K; i++)
            sum += naive_density(lists, lists[row][i].row);
        ck_assert_double_eq_tol(model_column(m, "rows", "score")->floats[row],
                                sum / K / naive_density(lists, row), 1e-3);
    }
}

START_TEST(an_outlier_gets_no_cluster_of_its_own)
{
    table *data = blob_table(500, 2, 2, 1);
    data->columns[0]->numbers[77] = 1e6;
    const table *rows = artifact_find((ml_artifact[]){detect("cluster_distance", "", data).artifact}, "rows");
    assert_holds(rows_text(rows, 77, 1), "'is_anomaly':true,'reasons':[{'feature':'x0','value':1000000");
}

START_TEST(labels_rate_the_scores_without_shaping_them)
{
    const table *data = typed_table("v,kind:t\n0,ok\n1,ok\n2,Fraud\n3,ok\n10,ok\n30,fraud");
    const char *fields = ",'scale':'none','features':['v'],'params':{'neighbors':1";
    trained plain = detect("knn_distance", textf("%s}", fields), data);
    trained m = detect("knn_distance",
                       textf("%s,'positive':'fraud','alert_rate':0.25},'target':'kind'", fields), data);
    ck_assert_mem_eq(model_column(m, "rows", "score")->floats, model_column(plain, "rows", "score")->floats,
                     6 * sizeof(float));

    /* The scores are 1, 1, 1, 1, 7 and 20. */
    ck_assert_double_eq_tol(model_metric(m, "roc_auc"), (4 + 1.5) / 8, 1e-12);
    ck_assert_double_eq_tol(model_metric(m, "average_precision"), (1 + 2.0 / 6) / 2, 1e-12);
    const table *thresholds = artifact_find(&m.artifact, "thresholds");
    assert_holds(rows_text(thresholds, 0, thresholds->rows),
                 "{'alert_rate':0.25,'precision':1,'recall':0.5,'alerts':1}");
    assert_fails(training_error("{'algorithm':'lof','target':'kind'}", data), ERR_INVALID, "Set 'positive'");
}

START_TEST(a_wrong_rate_is_refused_and_an_unreachable_one_explained)
{
    const table *data = blob_table(200, 2, 1, 1);
    trained m = detect("knn_distance", "", data);
    assert_holds(report_text(m, "warnings"), "only roughly");
    assert_holds(rows_text(ask(m, data, "alert_rate", "0.001"), 0, 1), "'warnings':['No row can be flagged");
    table *answers;
    ml_question question = {.rows = data, .options = &(name_value){"alert_rate", "5%"}, .option_count = 1};
    assert_fails(ml_predict(m.model, &question, test_arena, &answers, &test_error), ERR_INVALID,
                 "from 0 to 1");
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, new_rows_are_flagged_at_the_rate, 0, COUNT_OF(detectors));
    tcase_add_loop_test(tests, an_unseen_category_is_flagged_and_named, 0, COUNT_OF(detectors));
    tcase_add_test(tests, reasons_are_in_the_users_units);
    tcase_add_test(tests, a_wild_value_does_not_drag_the_typical_one_along);
    tcase_add_test(tests, a_training_row_is_not_its_own_neighbour);
    tcase_add_test(tests, duplicates_do_not_outrank_the_real_outlier);
    tcase_add_test(tests, lof_is_the_textbooks);
    tcase_add_test(tests, an_outlier_gets_no_cluster_of_its_own);
    tcase_add_test(tests, labels_rate_the_scores_without_shaping_them);
    tcase_add_test(tests, a_wrong_rate_is_refused_and_an_unreachable_one_explained);
}
