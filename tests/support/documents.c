#include "support/documents.h"

#include <stdio.h>
#include <stdlib.h>

const char *quoted(const char *text)
{
    char *copy = arena_string(test_arena, span_of(text));
    for (char *quote = strchr(copy, '\''); quote; quote = strchr(quote, '\''))
        *quote = '"';
    return copy;
}

const char *text_of_buffer(buffer *b)
{
    assert_ok(buffer_status(b, &test_error));
    const char *text = b->size > 0 ? arena_string(test_arena, buffer_span(b)) : "";
    buffer_destroy(b);
    return text;
}

static const char *text_of_stream(FILE *stream)
{
    buffer text = {};
    char block[4096];
    for (size_t size; (size = fread(block, 1, sizeof block, stream)) > 0;)
        buffer_append(&text, block, size);
    return text_of_buffer(&text);
}

const char *text_of_file(const char *path)
{
    FILE *file = fopen(path, "re");
    ck_assert_msg(file, "cannot open %s", path);
    const char *text = text_of_stream(file);
    fclose(file);
    return text;
}

const char *text_of_command(const char *command)
{
    FILE *output = popen(textf("exec 2>&1; %s", command), "re");
    ck_assert_ptr_nonnull(output);
    const char *text = text_of_stream(output);
    ck_assert_msg(pclose(output) == 0, "%.1000s failed: %.1500s", command, text);
    return text;
}

json_t *value_at(const json_t *document, const char *path)
{
    size_t size = strcspn(path, ".");
    json_t *value = json_is_array(document) ? json_array_get(document, strtoul(path, nullptr, 10))
                                            : json_object_getn(document, path, size);
    if (!value)
        ck_abort_msg("no '%s' in %.1500s", path, document ? json_text(test_arena, document) : "nothing");
    return path[size] ? value_at(value, path + size + 1) : value;
}

const char *text_at(const json_t *document, const char *path)
{
    const json_t *value = value_at(document, path);
    ck_assert_msg(json_is_string(value), "'%s' is not text", path);
    return json_string_value(value);
}

double number_at(const json_t *document, const char *path)
{
    const json_t *value = value_at(document, path);
    ck_assert_msg(json_is_number(value), "'%s' is not a number", path);
    return json_number_value(value);
}

static bool matches(const json_t *actual, json_t *pattern)
{
    const char *key;
    size_t index;
    json_t *part;
    if (json_is_object(pattern) && json_is_object(actual)) {
        json_object_foreach (pattern, key, part)
            if (!matches(json_object_get(actual, key), part))
                return false;
        return true;
    }
    if (json_is_array(pattern) && json_is_array(actual)) {
        json_array_foreach (pattern, index, part)
            if (!matches(json_array_get(actual, index), part))
                return false;
        return json_array_size(actual) == json_array_size(pattern);
    }
    if (json_is_number(pattern) && json_is_number(actual))
        return json_number_value(actual) == json_number_value(pattern);
    return json_equal(actual, pattern);
}

void check_has(const json_t *actual, const char *pattern, const char *file, int line)
{
    json_t *parsed;
    assert_ok(json_parse(span_of(quoted(pattern)), test_arena, &parsed, &test_error));
    if (!matches(actual, parsed))
        ck_abort_msg("%s:%d: wanted %s, got %.2000s", file, line, pattern,
                     actual ? json_text(test_arena, actual) : "no JSON");
}

void check_contains(const char *text, const char *words, const char *file, int line)
{
    ck_assert_msg(text && strstr(text, words), "%s:%d: no '%s' in %.2000s", file, line, words,
                  text ? text : "nothing");
}
