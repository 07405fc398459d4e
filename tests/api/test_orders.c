#include "support/service.h"

#define PREDICT "POST /v1/models/shop/predict"
#define EXAMPLE_HEADER "order_id,date,customer_id,sku,product,quantity,price\n"
#define EXAMPLE_PARAMS                                                                                  \
    "'customer': 'customer_id', 'date': 'date', 'order': 'order_id', 'quantity': 'quantity', 'price': " \
    "'price'"

static reply train_segments(service *s, const char *params, const char *fields)
{
    const char *spec =
        textf("{'model': 'shop', 'dataset': 'd', 'algorithm': 'segments', 'params': {%s}%s}", params, fields);
    return call(s, "POST /v1/jobs?wait=60", quoted(spec));
}

static service *with_model(const char *lines, const char *params)
{
    service *s = serve();
    upload(s, "d", lines);
    assert_has(train_segments(s, params, "").json, "{'status': 'succeeded'}");
    return s;
}

static void assert_predicts_its_customers(service *s, const char *lines)
{
    const json_t *stored = value_at(get(s, "/v1/models/shop/customers?limit=1000"), "rows");
    const json_t *predicted = value_at(expect(200, call(s, PREDICT, lines)), "rows");
    ck_assert_uint_gt(json_array_size(stored), 0);
    ck_assert_uint_eq(json_array_size(predicted), json_array_size(stored));
    for (size_t row = 0; row < json_array_size(stored); row++) {
        for (const char *const *key = LIST("id", "segment", "name", "recency_days", "frequency", "monetary",
                                           "r", "f", "m", "rfm_group");
             *key; key++)
            ck_assert_msg(json_equal(value_at(json_array_get(stored, row), *key),
                                     value_at(json_array_get(predicted, row), *key)),
                          "%s differs in row %zu", *key, row);
    }
}

START_TEST(the_training_file_predicts_the_training_customers)
{
    const char *lines = text_of_file("examples/orders.csv");
    assert_predicts_its_customers(with_model(lines, EXAMPLE_PARAMS), lines);
}
END_TEST

#define EUROPEAN_HEADER "Kunde;Datum;Betrag\n"

START_TEST(new_lines_are_read_in_the_formats_of_the_training_file)
{
    const char *lines =
        EUROPEAN_HEADER "17850,0;25/03/2024;1.200,50\n17850,0;01/04/2024;3,5\n12,0;02/04/2024;8\n"
                        "13,0;26/03/2024;-4,25\n;27/03/2024;9\nNULL;27/03/2024;9\n"
                        "14,0;15/01/2024;70\n15,0;20/02/2024;NA\n";
    service *s = with_model(lines, "'customer': 'Kunde', 'date': 'Datum', 'amount': 'Betrag'");
    assert_has(get(s, "/v1/models/shop/customers/17850"), "{'frequency': 2, 'monetary': 1204}");
    assert_has(get(s, "/v1/models/shop/customers/13"), "{'frequency': 0, 'segment': -1, 'r': null}");
    assert_predicts_its_customers(s, lines);
    assert_has(expect(200, call(s, PREDICT, EUROPEAN_HEADER "99;01/04/2024;1.200\n")),
               "{'rows': [{'id': '99', 'recency_days': 1, 'monetary': 1200}]}");
    assert_problem(call(s, PREDICT, "Kunde;Betrag\n99;5\n"), 422, "'Datum'");
}
END_TEST

START_TEST(a_nightly_append_and_retrain_moves_as_of)
{
    service *s = with_model(text_of_file("examples/orders.csv"), EXAMPLE_PARAMS);
    json_t *quiet = get(s, "/v1/models/shop/customers/1002"),
           *buyer = get(s, "/v1/models/shop/customers/1001");
    expect(200, call(s, "POST /v1/datasets/d/rows",
                     EXAMPLE_HEADER "90001,2026-01-02,1001,TEA-01,Earl Grey,1,7.50\n"
                                    "90002,2026-01-02,2001,TEA-01,Earl Grey,2,7.50\n"));
    assert_has(call(s, "POST /v1/models/shop/retrain?wait=60", nullptr).json, "{'status': 'succeeded'}");
    assert_has(get(s, "/v1/models/shop/customers/1002"),
               textf("{'recency_days': %g, 'previous_segment': %g}", number_at(quiet, "recency_days") + 2,
                     number_at(quiet, "segment")));
    assert_has(get(s, "/v1/models/shop/customers/1001"),
               textf("{'recency_days': 0, 'frequency': %g}", number_at(buyer, "frequency") + 1));
    assert_has(get(s, "/v1/models/shop/customers/2001"),
               "{'monetary': 15, 'rfm_group': 'new', 'previous_segment': null}");
}
END_TEST

static const struct {
    const char *lines, *suggestion;
} exports[] = {
    {"InvoiceNo,StockCode,Description,Quantity,InvoiceDate,UnitPrice,CustomerID\n"
     "1,85A,MUG,6,2010-12-01 08:26,2.55,17850.0\n1,71B,JUG,6,2010-12-01 08:26,3.39,17850.0\n",
     "{'customer':'CustomerID','date':'InvoiceDate','order':'InvoiceNo','quantity':'Quantity',"
     "'price':'UnitPrice','item':'StockCode','item_name':'Description'}"},
    {"Name,Email,Total,Created at,Lineitem quantity,Lineitem name,Lineitem price,Lineitem sku\n"
     "#1001,a@example.com,9,2024-03-01,1,Mug,4,M1\n#1001,a@example.com,,2024-03-01,1,Jug,5,J1\n",
     "{'customer':'Email','date':'Created at','order':'Name','quantity':'Lineitem quantity',"
     "'price':'Lineitem price','item':'Lineitem sku','item_name':'Lineitem name'}"},
    {"Order Number,Order Date,Email (Billing),Item Name,Quantity,Item Cost\n"
     "1,2024-03-01,a@example.com,Mug,1,4\n1,2024-03-01,a@example.com,Jug,2,5\n",
     "{'customer':'Email (Billing)','date':'Order Date','order':'Order Number','quantity':'Quantity',"
     "'price':'Item Cost','item':'Item Name'}"},
    {"Bestellnr.;Datum;Kunde;Artikel;Betrag\n#1;25.03.2024;K1;Tasse;4,50\n#1;25.03.2024;K1;Krug;9,00\n",
     "{'customer':'Kunde','date':'Datum','order':'Bestellnr.','amount':'Betrag','item':'Artikel'}"},
    {"user_id,when,paid\n1,2024-03-01,4\n1,2024-03-02,5\n1,2024-03-03,6\n",
     "{'customer':'user_id','date':'when','amount':'...'}"},
};

START_TEST(lines_sent_as_a_table_of_customers_get_the_params_to_send)
{
    service *s = serve();
    upload(s, "d", exports[_i].lines);
    assert_problem(train_segments(s, "", ""), 422, quoted(exports[_i].suggestion));
}
END_TEST

static const struct {
    const char *lines, *warning;
} doubtful_ids[] = {
    {"c,d,a\n0,2024-03-01,4\n0,2024-03-02,4\n0,2024-03-03,4\n7,2024-03-03,5\n", "Customer 0 has 3 orders"},
    {"c,d,a\nann@example.com,2024-03-01,4\nAnn@Example.com,2024-03-02,4\n", "only in case (1 of 2)"},
};

START_TEST(ids_that_may_not_be_one_customer_each_get_a_warning)
{
    service *s = with_model(doubtful_ids[_i].lines, "'customer': 'c', 'date': 'd', 'amount': 'a'");
    const char *first = json_string_value(json_array_get(value_at(get(s, "/v1/models/shop"), "warnings"), 0));
    ck_assert_msg(first && strstr(first, doubtful_ids[_i].warning), "Warned: %s", first ? first : "");
}
END_TEST

START_TEST(a_duplicate_in_a_table_of_customers_is_named)
{
    service *s = serve();
    upload(s, "d", textf("%s1003,40,2,50.00,10,web\n", text_of_file("examples/customers.csv")));
    assert_problem(train_segments(s, "", ""), 422, "row 601 repeats '1003'");
    assert_has(train_segments(s, "", ", 'exclude': ['customer_id']").json, "{'status': 'succeeded'}");
}
END_TEST

START_TEST(unsound_params_are_refused)
{
    static const char *const refusals[][3] = {
        {"'customer': 'who'", "", "'date' is missing"},
        {"'as_of': '2024-01-01'", "", "'customer' is missing"},
        {"'customer': 'who', 'date': 'day', 'quantity': 'n'", "", "'price' is missing"},
        {"'customer': 'who', 'date': 'day', 'amount': 'n', 'price': 'n'", "", "not both"},
        {"'customer': 'who', 'date': 'day', 'amount': 'who'", "", "must hold numbers"},
        {"'customer': 'who', 'date': 'unsure', 'amount': 'n'", "", "date_order"},
        {"'customer': 'who', 'date': 'day', 'amount': 'n', 'item_name': 'who'", "", "needs 'item'"},
        {"'customer': 'who', 'date': 'day', 'amount': 'n', 'as_of': '2020-01-01'", "", "later than 'as_of'"},
        {"'customer': 'who', 'date': 'day', 'amount': 'n'", ", 'features': ['n']", "does not apply"},
    };
    service *s = serve();
    upload(s, "d", "who,day,unsure,n\na,2024-03-01,01/03/2024,4\nb,2024-03-02,02/03/2024,5\n");
    for (size_t i = 0; i < COUNT_OF(refusals); i++)
        assert_problem(train_segments(s, refusals[i][0], refusals[i][1]), 422, refusals[i][2]);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_training_file_predicts_the_training_customers);
    tcase_add_test(tests, new_lines_are_read_in_the_formats_of_the_training_file);
    tcase_add_test(tests, a_nightly_append_and_retrain_moves_as_of);
    tcase_add_loop_test(tests, lines_sent_as_a_table_of_customers_get_the_params_to_send, 0,
                        COUNT_OF(exports));
    tcase_add_loop_test(tests, ids_that_may_not_be_one_customer_each_get_a_warning, 0,
                        COUNT_OF(doubtful_ids));
    tcase_add_test(tests, a_duplicate_in_a_table_of_customers_is_named);
    tcase_add_test(tests, unsound_params_are_refused);
}
