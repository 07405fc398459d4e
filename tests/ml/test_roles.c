/* A job's fields, and what becomes of each column. */
#include "ml/column_names.h"
#include "support/learning.h"

static const char shop[] = "order_id:i,CustomerID:t,age:i,spend,same,none,joined:d,note:t,label:i,email:t\n"
                           "1,0042,20,1.5,7,,100,one,0,a@x\n"
                           "1,042,21,2.5,7,,101,two,0,b@x\n"
                           "2,42,60,90,7,,102,three,1,c@x\n"
                           "3,a/b,61,95,7,,103,four,1,d@x";

static const char *job_with(const char *fields)
{
    return arena_printf(test_arena, "{'algorithm':'kmeans','params':{'k':2}%s%s}", *fields ? "," : "",
                        fields);
}

START_TEST(names_tell_ids_and_labels)
{
    const char *ids[] = {"id",     "ID",     "customer_id", "CustomerID", "CUST_ID",   "Customer Id",
                         "userid", "id_pay", "shopUuid",    "InvoiceNo",  "RowNumber", "Unnamed: 0"};
    const char *others[] = {"paid", "valid",  "PAID", "isValid", "idle",           "humidity",
                            "grid", "orders", "",     "_",       "customer_notes", "order_number_of_items",
                            "ácid"};
    for (size_t i = 0; i < COUNT_OF(ids); i++)
        ck_assert_msg(named_like_id(ids[i]), "%s", ids[i]);
    for (size_t i = 0; i < COUNT_OF(others); i++)
        ck_assert_msg(!named_like_id(others[i]), "%s", others[i]);
    ck_assert(named_like_label("Class") && named_like_label("true_label"));
    ck_assert(!named_like_label("y") && !named_like_label("sales_target"));
}

START_TEST(mistakes_are_named)
{
    static const struct {
        const char *job, *field, *words;
    } cases[] = {
        {"{}", "algorithm", "kmeans"},
        {"{'algorithm':'kmean'}", "algorithm", "'kmeans'"},
        {"{'algorithm':'kmeans','modle':1}", "modle", "'model'"},
        {"{'algorithm':'kmeans','params':[]}", "params", "object"},
        {"{'algorithm':'kmeans','params':{'max_itr':5}}", "max_itr", "'max_iter'"},
        {"{'algorithm':'kmeans','params':{'k':5000}}", "k", "--max-k"},
        {"{'algorithm':'kmeans','params':{'k_min':9,'k_max':3}}", "k_min", "above"},
        {"{'algorithm':'kmeans','params':{'metric':'cosin'}}", "metric", "'cosine'"},
        {"{'algorithm':'kmeans','features':['spent']}", "features", "'spend'"},
        {"{'algorithm':'kmeans','features':[]}", "features", "empty"},
        {"{'algorithm':'kmeans','features':['age'],'id':'age'}", "features", "is the id"},
        {"{'algorithm':'kmeans','features':['age'],'target':'age'}", "features", "is the target"},
        {"{'algorithm':'kmeans','features':['age'],'exclude':['age']}", "features", "excluded"},
        {"{'algorithm':'kmeans','features':['none']}", "features", "empty"},
        {"{'algorithm':'kmeans','keep':'email'}", "keep", "list"},
        {"{'algorithm':'kmeans','exclude':[3]}", "exclude", "list"},
        {"{'algorithm':'kmeans','target':3}", "target", "name of a column"},
        {"{'algorithm':'kmeans','scale':'robst'}", "scale", "'robust'"},
        {"{'algorithm':'kmeans','seed':-1}", "seed", "whole number"},
        {"{'algorithm':'kmeans','id':'order_id'}", "id", "row 2 repeats '1'"},
        {"{'algorithm':'kmeans','id':'none'}", "id", "missing in row 1"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_fails(training_error(cases[i].job, typed_table(shop)), ERR_INVALID, cases[i].words);
        ck_assert_str_eq(test_error.field, cases[i].field);
    }
}

START_TEST(each_column_left_out_has_a_reason)
{
    trained m = train_model(job_with("'keep':['email'],'target':null"), typed_table(shop));
    ck_assert_str_eq(report_text(m, "features"), "['age','spend']");
    ck_assert_str_eq(
        report_text(m, "ignored"),
        "[{'column':'order_id','reason':'named like an id'},{'column':'CustomerID','reason':'id'},"
        "{'column':'same','reason':'constant'},{'column':'none','reason':'empty'},"
        "{'column':'joined','reason':'date'},{'column':'note','reason':'free text'},"
        "{'column':'label','reason':'named like a label'},{'column':'email','reason':'keep'}]");
    m = train_model(job_with("'exclude':[' AGE'],'target':'label'"), typed_table(shop));
    assert_holds(report_text(m, "ignored"), "{'column':'age','reason':'excluded'}");
    assert_holds(report_text(m, "ignored"), "{'column':'label','reason':'target'}");
    ck_assert_double_eq(model_metric(m, "adjusted_rand"), 1);
}

START_TEST(named_features_overrule_guesses)
{
    trained m =
        train_model(job_with("'features':['label','joined','note','order_id','label']"), typed_table(shop));
    ck_assert_str_eq(report_text(m, "features"), "['label','joined','note','order_id']");
}

START_TEST(ids_keep_their_spelling)
{
    trained m = train_model(job_with(""), typed_table(shop));
    const table *rows;
    size_t row;
    assert_ok(ml_model_find(m.model, "rows", span_of("042"), &rows, &row, &test_error));
    ck_assert_uint_eq(row, 1);
    assert_fails(ml_model_find(m.model, "rows", span_of("00042"), &rows, &row, &test_error), ERR_NOT_FOUND,
                 "00042");
    assert_fails(ml_model_table(m.model, "_centers", &rows, &test_error), ERR_NOT_FOUND,
                 "'rows', 'clusters'");
    assert_holds(rows_text(predictions(m, typed_table(shop)), 0, 1), "{'id':'0042','cluster':");

    m = train_model(job_with(""), typed_table("id:i,v\n9007199254740992,1\n9007199254740993,9"));
    assert_ok(ml_model_find(m.model, "rows", span_of("9007199254740993"), &rows, &row, &test_error));
    assert_holds(rows_text(rows, row, 1), "{'id':'9007199254740993'");
}

START_TEST(whole_numbers_are_integer_ids)
{
    trained m = train_model(job_with(""), typed_table("user_id,v\n17850.0,1\n12.0,9"));
    const column *ids = model_column(m, "rows", "id");
    ck_assert(ids->type == COLUMN_INTEGER && ids->is_id && ids->integers[0] == 17850);
    const table *answers = predictions(m, typed_table("user_id:t,v\n17850.0,1\n1.50,1"));
    assert_holds(rows_text(answers, 0, 1), "'id':'17850'");
    assert_holds(rows_text(answers, 1, 1), "'id':'1.50'");

    m = train_model(job_with(""), typed_table("user_id,v\n1.5,1\n2,9"));
    ck_assert(span_equal(column_text(model_column(m, "rows", "id"), 0), span_of("1.5")));
}

START_TEST(rows_are_numbered_without_a_sound_id)
{
    trained m = train_model(job_with(""), typed_table("user_id:i,v\n5,1\n,2\n7,9"));
    ck_assert_str_eq(report_text(m, "id_column"), "null");
    ck_assert_int_eq(model_column(m, "rows", "id")->integers[2], 3);
    assert_holds(rows_text(predictions(m, typed_table("v,id:t\n1,mine")), 0, 1), "'id':'mine'");
}

START_TEST(kept_columns_give_way_to_result_fields)
{
    const table *data = typed_table("v,cluster:t,cluster_input:t,model:t\n1,a,b,c\n9,d,e,f");
    trained m = train_model(job_with("'keep':['cluster','cluster_input','model']"), data);
    const table *rows;
    assert_ok(ml_model_table(m.model, "rows", &rows, &test_error));
    assert_holds(rows_text(rows, 0, 1), "'cluster_input_input':'a','cluster_input':'b','model_input':'c'}");
}

START_TEST(a_date_that_is_saved_as_a_number_is_no_feature)
{
    const table *data = typed_table("day:i,order_date,days:i\n1,45376.5,1\n31,45380,31\n9,45001,9");
    ck_assert_str_eq(report_text(train_model("{'algorithm':'kmeans'}", data), "features"), "['days']");
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_date_that_is_saved_as_a_number_is_no_feature);
    tcase_add_test(tests, names_tell_ids_and_labels);
    tcase_add_test(tests, mistakes_are_named);
    tcase_add_test(tests, each_column_left_out_has_a_reason);
    tcase_add_test(tests, named_features_overrule_guesses);
    tcase_add_test(tests, ids_keep_their_spelling);
    tcase_add_test(tests, whole_numbers_are_integer_ids);
    tcase_add_test(tests, rows_are_numbered_without_a_sound_id);
    tcase_add_test(tests, kept_columns_give_way_to_result_fields);
}
