/* The route table and api/openapi.yaml must say the same. */
#include <ctype.h>
#include <yaml.h>

#include "server/routes/routes.h"
#include "support/service.h"

#define DOCUMENT_PATH KINDRED_ROOT "/api/openapi.yaml"

/* Every scalar becomes a string. */
static json_t *to_json(yaml_document_t *yaml, int index)
{
    const yaml_node_t *node = yaml_document_get_node(yaml, index);
    if (node->type == YAML_SCALAR_NODE)
        return json_string((const char *)node->data.scalar.value);
    if (node->type == YAML_SEQUENCE_NODE) {
        json_t *array = json_array();
        for (const int *item = node->data.sequence.items.start; item < node->data.sequence.items.top; item++)
            json_array_append_new(array, to_json(yaml, *item));
        return array;
    }
    json_t *object = json_object();
    for (yaml_node_pair_t *pair = node->data.mapping.pairs.start; pair < node->data.mapping.pairs.top;
         pair++) {
        const char *key = (const char *)yaml_document_get_node(yaml, pair->key)->data.scalar.value;
        ck_assert_msg(!json_object_get(object, key), "'%s' comes twice", key);
        json_object_set_new(object, key, to_json(yaml, pair->value));
    }
    return object;
}

static json_t *read_document()
{
    const char *text = text_of_file(DOCUMENT_PATH);
    yaml_parser_t parser;
    yaml_document_t yaml;
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_string(&parser, (const unsigned char *)text, strlen(text));
    ck_assert_msg(yaml_parser_load(&parser, &yaml), "line %zu: %s", parser.problem_mark.line + 1,
                  parser.problem);
    json_t *document = json_in(test_arena, to_json(&yaml, 1));
    yaml_document_delete(&yaml);
    yaml_parser_delete(&parser);
    return document;
}

/* What `value` refers to, or else itself. */
static json_t *resolve(const json_t *document, json_t *value)
{
    if (!json_object_get(value, "$ref"))
        return value;
    char *path = textf("%s", text_at(value, "$ref") + strlen("#/"));
    for (char *slash = strchr(path, '/'); slash; slash = strchr(slash, '/'))
        *slash = '.';
    return value_at(document, path);
}

static void add_parameters(const json_t *document, const json_t *owner, const char *place, json_t *names)
{
    size_t index;
    json_t *entry;
    json_array_foreach (json_object_get(owner, "parameters"), index, entry) {
        const json_t *parameter = resolve(document, entry);
        if (strcmp(text_at(parameter, "in"), place) != 0)
            continue;
        /* An exploded object stands for a family of options. */
        bool is_family = json_object_get(value_at(parameter, "schema"), "propertyNames");
        json_object_set_new(names, textf("%s%s", text_at(parameter, "name"), is_family ? ".*" : ""),
                            json_true());
    }
}

static json_t *path_item_of(const json_t *document, const http_route *route)
{
    return json_object_get(value_at(document, "paths"), route->pattern);
}

static json_t *operation_of(const json_t *document, const http_route *route)
{
    char *method = textf("%s", route->method);
    for (char *c = method; *c; c++)
        *c = (char)tolower(*c);
    json_t *operation = json_object_get(path_item_of(document, route), method);
    ck_assert_msg(operation, "%s %s is not documented", route->method, route->pattern);
    return operation;
}

/* `names` is a set: an object whose values are all true. */
static void assert_parameters(const json_t *document, const http_route *route, const char *place,
                              json_t *names)
{
    json_t *documented = json_in(test_arena, json_object());
    add_parameters(document, path_item_of(document, route), place, documented);
    add_parameters(document, operation_of(document, route), place, documented);
    ck_assert_msg(json_equal(documented, names), "%s %s takes %s in its %s, but the document says %s",
                  route->method, route->pattern, json_text(test_arena, names), place,
                  json_text(test_arena, documented));
}

START_TEST(each_route_is_documented_as_it_is)
{
    const json_t *document = read_document();
    for (const http_route *route = routes; route < routes + route_count; route++) {
        json_t *options = json_in(test_arena, json_object());
        for (const char *const *option = route->options; *option; option++)
            json_object_set_new(options, *option, json_true());
        assert_parameters(document, route, "query", options);

        json_t *captures = json_in(test_arena, json_object());
        for (const char *open = strchr(route->pattern, '{'); open; open = strchr(open + 1, '{'))
            json_object_setn_new(captures, open + 1, strcspn(open + 1, "}"), json_true());
        assert_parameters(document, route, "path", captures);

        const json_t *security = json_object_get(operation_of(document, route), "security");
        bool documented_open = security && json_array_size(security) == 0;
        ck_assert_msg(documented_open == (route->scope == SCOPE_OPEN), "%s: wrong security", route->pattern);
        ck_assert_str_eq(text_at(operation_of(document, route), "x-scope"), scope_names[route->scope]);
    }
}
END_TEST

static bool is_routed(const char *method, const char *path)
{
    for (const http_route *route = routes; route < routes + route_count; route++)
        if (strcasecmp(route->method, method) == 0 && strcmp(route->pattern, path) == 0)
            return true;
    return false;
}

START_TEST(each_operation_is_routed)
{
    const char *path, *method;
    json_t *paths = value_at(read_document(), "paths"), *item, *operation;
    json_object_foreach (paths, path, item)
        json_object_foreach (item, method, operation)
            ck_assert_msg(strcmp(method, "parameters") == 0 || is_routed(method, path), "%s %s has no route",
                          method, path);
}
END_TEST

static void resolve_all(const json_t *document, json_t *value)
{
    const char *key;
    size_t index;
    json_t *part;
    ck_assert_ptr_nonnull(resolve(document, value));
    json_object_foreach (value, key, part)
        resolve_all(document, part);
    json_array_foreach (value, index, part)
        resolve_all(document, part);
}

START_TEST(the_document_is_whole_and_current)
{
    json_t *document = read_document();
    resolve_all(document, document);
    ck_assert_str_eq(text_at(document, "info.version"), KINDRED_VERSION);
    for (err_code code = ERR_MALFORMED; code <= ERR_INTERNAL; code++) {
        const char *path = textf("components.schemas.Problem.properties.code.enum.%d", code - ERR_MALFORMED);
        ck_assert_str_eq(text_at(document, path), err_name(code));
    }
}
END_TEST

/* Both forms are valid, but a generated client drops what stands beside a `$ref`, and takes an object that
 * says nothing of its fields for an empty one. */
static void assert_generators_can_read(const char *name, json_t *value)
{
    bool has_fields = json_object_get(value, "properties") || json_object_get(value, "additionalProperties");
    ck_assert_msg(!(has_fields && json_object_get(value, "$ref")), "'%s' needs allOf", name);
    const char *type = json_string_value(json_object_get(value, "type"));
    bool is_object = type && strcmp(type, "object") == 0;
    ck_assert_msg(has_fields || !is_object, "'%s' needs properties or additionalProperties", name);

    const char *key;
    size_t index;
    json_t *part;
    json_object_foreach (value, key, part)
        assert_generators_can_read(textf("%s.%s", name, key), part);
    json_array_foreach (value, index, part)
        assert_generators_can_read(textf("%s.%zu", name, index), part);
}

START_TEST(schemas_keep_their_fields_in_a_generated_client)
{
    assert_generators_can_read("#", read_document());
}
END_TEST

/* A schema's properties, with those of its `allOf`. */
static json_t *fields_of(const json_t *document, json_t *schema)
{
    schema = resolve(document, schema);
    json_t *fields = json_in(test_arena, json_object());
    if (json_object_get(schema, "properties"))
        json_object_update(fields, json_object_get(schema, "properties"));
    size_t index;
    json_t *part;
    json_array_foreach (json_object_get(schema, "allOf"), index, part)
        json_object_update(fields, fields_of(document, part));
    return fields;
}

static void assert_fields(const json_t *document, const char *schema, json_t *object)
{
    const json_t *fields = fields_of(document, value_at(document, textf("components.schemas.%s", schema)));
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value)
        ck_assert_msg(json_object_get(fields, key), "%s does not document '%s'", schema, key);
    ck_assert_msg(json_object_size(object) == json_object_size(fields), "%s has fields to spare", schema);
}

START_TEST(replies_have_the_documented_fields)
{
    const json_t *document = read_document();
    service *s = serve();
    assert_fields(document, "Dataset", upload(s, "d", three_groups(30)));
    assert_fields(document, "Job", train(s, "m", "d", ""));
    assert_fields(document, "Model", get(s, "/v1/models/m"));
    assert_fields(document, "JobPage", get(s, "/v1/jobs"));
    assert_fields(document, "DatasetSummary", value_at(get(s, "/v1/datasets"), "rows.0"));
    assert_fields(document, "Algorithm", value_at(get(s, "/v1/algorithms"), "rows.0"));
    const char *erasure = quoted("{'dataset': 'd', 'column': 'id', 'ids': [1, '2']}");
    assert_fields(document, "Erasure", expect(200, call(s, "POST /v1/erasures", erasure)));
    ck_assert(strcmp(call(s, "GET /openapi.yaml", nullptr).text, text_of_file(DOCUMENT_PATH)) == 0);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, each_route_is_documented_as_it_is);
    tcase_add_test(tests, each_operation_is_routed);
    tcase_add_test(tests, the_document_is_whole_and_current);
    tcase_add_test(tests, schemas_keep_their_fields_in_a_generated_client);
    tcase_add_test(tests, replies_have_the_documented_fields);
}
