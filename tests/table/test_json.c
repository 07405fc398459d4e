#include <stdlib.h>

#include "base/random.h"
#include "support/reading.h"
#include "support/suite.h"

static uploaded result;

static err_code upload(const char *text, size_t block_bytes)
{
    read_setup setup = {.block_bytes = block_bytes};
    return upload_text(span_of(text), setup, test_arena, &result, &test_error);
}

/* Lets the tests spell JSON with single quotes. */
static const char *json(const char *text)
{
    char *copy = arena_string(test_arena, span_of(text));
    for (char *at = copy; (at = strchr(at, '\''));)
        *at = '"';
    return copy;
}

#define POINT "'geometry':{'type':'Point','coordinates':[6.5, 50.5]}"
#define FEATURE "{'type':'Feature','id':7,'properties':{'name':'x'}," POINT "}"
#define SORTED                                                                                        \
    "{'geometry':{'coordinates':[6.5,50.5],'type':'Point'},'id':7,'properties':{'name':'x'},'type':'" \
    "Feature'}"
#define PLACE "name:text|id:integer|lat:number|lon:number\nx|7|50.5|6.5\n"

static const name_value readable[] = {
    {"{'a':{'b':1,'c':{'d':'x'}},'e':[{'f':2}]}", "a.b:integer|a.c.d:text|e:text\n1|x|[{\"f\":2}]\n"},
    {"[{'a':null},{'a':{'b':1}},{'a':{}},{'a':{'b':2}},{'a':null}]", "a.b:integer\n\n1\n\n2\n\n"},
    {"[{'a':1},{'a':2},{'a':{'b':3}},{'a': 4}]", "a:integer|a.b:integer\n1|\n2|\n|3\n4|\n"},
    {"[{'a':{'x':1}},{'a':{'x':2}},{'b':{'x':3}},{'a.x':4}]", "a.x:integer|b.x:integer\n1|\n2|\n|3\n4|\n"},
    {"{'a':null,'ab':1}", "a:text|ab:integer\n|1\n"},
    {"{'meta':{'rows':[1]},'rows':[{'a':{'b':1}}],'next':{}}", "a.b:integer\n1\n"},
    {"{'type':'Feature','features':[1]}", "type:text|features:text\nFeature|[1]\n"},
    {FEATURE, PLACE},
    {"[" FEATURE "]", PLACE},
    {FEATURE "\n" SORTED "\n", PLACE "x|7|50.5|6.5\n"},
    {"{'type':'FeatureCollection','bbox':[1,2,3,4],'features':[" FEATURE "],'name':'n'}", PLACE},
    {"{'features':[" SORTED "],'type':'FeatureCollection'}", PLACE},
    {FEATURE "{'type':'Feature','geometry':null,'properties':null}", PLACE "|||\n"},
    {"{'type':'Feature','id':7,'properties':{'id':8,'Lat':9}," POINT "}",
     "id:integer|properties.Lat:integer|feature.id:integer|lat:number|lon:number\n8|9|7|50.5|6.5\n"},
    {"{'type':'Feature','geometry':{'type':'Point','coordinates':[1,2,3]}}",
     "lat:integer|lon:integer|geometry.altitude:integer\n2|1|3\n"},
};

START_TEST(reads_nested_rows_and_points)
{
    for (size_t block_bytes = 0; block_bytes < 40; block_bytes += 3) {
        assert_ok(upload(json(readable[_i].name), block_bytes));
        ck_assert_str_eq(spell_table(result.rows), readable[_i].value);
    }
}

/* The reader sees 64 KiB past its block at first. White space moves that edge through each byte of the text.
 */
START_TEST(reads_the_same_wherever_a_view_ends)
{
    const char *text = json(readable[_i].name), *rest = strchr(text, '{') + 1;
    for (size_t shown = 0; shown <= strlen(text) + 64; shown++) {
        arena *a = arena_child(test_arena);
        char *padded =
            arena_printf(a, "%.*s%*s%s", (int)(rest - text), text, (int)(KIB(64) + 64 - shown), "", rest);
        assert_ok(upload_text(span_of(padded), (read_setup){.block_bytes = 64}, a, &result, &test_error));
        ck_assert_str_eq(spell_table(result.rows), readable[_i].value);
        arena_free(a);
    }
}

static const name_value invalid[] = {
    {"{'a':{'b':1},'a.b':2}", "'a.b' twice"},
    {"{'type':'FeatureCollection','features':[]}", "no rows"},
    {FEATURE "{'type':'Feature','geometry':{'coordinates':[[1,2]],'type':'LineString'}}", "'LineString'"},
    {"{'type':'Feature','geometry':{'type':'Point','coordinates':[1]}}", "two numbers"},
    {"{'type':'Feature','geometry':{'type':'Point'}}", "two numbers"},
    {"{'type':'Feature','geometry':null,'properties':3}", "object or null"},
};

START_TEST(names_what_cannot_be_a_row)
{
    assert_fails(upload(json(invalid[_i].name), 0), ERR_INVALID, invalid[_i].value);
}

START_TEST(refuses_deep_nesting_and_long_paths)
{
    const char *objects = "", *arrays = "{\"a\":";
    for (size_t i = 0; i < 100; i++) {
        objects = arena_printf(test_arena, "%s{\"a\":", objects);
        arrays = arena_printf(test_arena, "%s[", arrays);
    }
    assert_fails(upload(objects, 0), ERR_MALFORMED, "too deeply");
    assert_fails(upload(arrays, 0), ERR_MALFORMED, "too deeply");
    assert_fails(upload(arena_printf(test_arena, "{\"%0600d\":{\"b\":1}}", 0), 0), ERR_TOO_LARGE,
                 "shorter keys");
}

static err_code predict(const char *text, const char *first, const char *second)
{
    table *schema = table_new(test_arena, 0);
    table_add(schema, first, COLUMN_NUMBER);
    table_add(schema, second, COLUMN_NUMBER);
    return read_text(span_of(json(text)), schema, (read_setup){}, test_arena, &result.rows, &test_error);
}

START_TEST(reads_the_same_forms_by_a_schema)
{
    assert_ok(predict("[{'a':{'B':1,'z':{}},'c':2},{'a':null,'c':3},{'a':null,'c':4},{'a.b':5,'c':6}]", "a.b",
                      "c"));
    ck_assert_str_eq(spell_table(result.rows), "a.b:number|c:number\n1|2\n|3\n|4\n5|6\n");
    assert_ok(predict(FEATURE, "lat", "lon"));
    ck_assert_str_eq(spell_table(result.rows), "lat:number|lon:number\n50.5|6.5\n");
    assert_fails(predict("{'a':{'b':1},'c':{'d':1}}", "a.b", "c"), ERR_INVALID, "single value");
}

static json_t *random_object(rng *r, size_t depth)
{
    static const char *const keys[] = {"a", "b", "é", "a key that is longer than a vector", "q\"t"};
    json_t *object = json_object();
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        size_t kind = rng_below(r, depth < 2 ? 6 : 4);
        if (kind == 1)
            json_object_set_new(object, keys[i], json_null());
        else if (kind >= 4)
            json_object_set_new(object, keys[i], random_object(r, depth + 1));
        else if (kind > 1)
            json_object_set_new(object, keys[i], json_integer((json_int_t)rng_below(r, 1000)));
    }
    return object;
}

/* Checks each number in `object` against its cell, and counts them. */
static size_t check_members(json_t *object, const char *prefix, size_t row)
{
    size_t count = 0;
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value) {
        const char *name = arena_printf(test_arena, "%s%s", prefix, key);
        if (json_is_object(value))
            count += check_members(value, arena_printf(test_arena, "%s.", name), row);
        if (json_is_integer(value)) {
            ck_assert_int_eq(table_find(result.rows, name)->integers[row], json_integer_value(value));
            count++;
        }
    }
    return count;
}

START_TEST(agrees_with_jansson_on_nested_rows)
{
    rng r = rng_new(_i, 0);
    json_t *rows = json_in(test_arena, json_array());
    for (size_t i = 0; i < 30; i++)
        json_array_append_new(rows, random_object(&r, 0));
    char *text = arena_adopt(test_arena,
                             json_dumps(rows, JSON_INDENT(_i % 3) | (_i % 2 ? JSON_ENSURE_ASCII : 0)), free);
    assert_ok(upload(text, (size_t)_i * 300));

    for (size_t row = 0; row < json_array_size(rows); row++) {
        size_t filled = 0;
        for (size_t i = 0; i < result.rows->column_count; i++) {
            char scratch[NUMBER_TEXT_MAX];
            filled += column_spell(result.rows->columns[i], row, scratch).size > 0;
        }
        ck_assert_uint_eq(filled, check_members(json_array_get(rows, row), "", row));
    }
}

static err_code attempt_upload(void *text, arena *a, err_info *err)
{
    return upload_text(span_of(text), (read_setup){}, a, &result, err);
}

START_TEST(survives_a_lack_of_memory)
{
    const char *nested = "{'type':'Feature','properties':{'a':{'b':1}}," POINT "}";
    fail_each_allocation(attempt_upload, arena_printf(test_arena, "%s%s", json(nested), json(nested)));
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, reads_nested_rows_and_points, 0, COUNT_OF(readable));
    tcase_add_loop_test(tests, reads_the_same_wherever_a_view_ends, 0, COUNT_OF(readable));
    tcase_add_loop_test(tests, names_what_cannot_be_a_row, 0, COUNT_OF(invalid));
    tcase_add_test(tests, refuses_deep_nesting_and_long_paths);
    tcase_add_test(tests, reads_the_same_forms_by_a_schema);
    tcase_add_loop_test(tests, agrees_with_jansson_on_nested_rows, 0, 8);
    tcase_add_test(tests, survives_a_lack_of_memory);
}
