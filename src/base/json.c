#include "base/json.h"

#include <math.h>

#include "base/instant.h"
#include "base/number.h"
#include "base/text.h"

static void release(void *value)
{
    json_decref(value);
}

json_t *json_in(arena *a, json_t *value)
{
    return arena_adopt(a, value, release);
}

json_t *json_number_or_null(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *json_with(json_t *object, const char *key, json_t *value)
{
    if (json_object_set_new(object, key, value) == 0)
        return object;
    json_decref(object);
    return nullptr;
}

json_t *json_with_item(json_t *array, json_t *item)
{
    if (json_array_append_new(array, item) == 0)
        return array;
    json_decref(array);
    return nullptr;
}

json_t *json_instant(int64_t instant)
{
    char text[INSTANT_TEXT_MAX];
    return json_stringn(text, instant_format(instant, text));
}

err_code json_parse(span text, arena *a, json_t **out, err_info *err)
{
    json_error_t error;
    size_t flags = JSON_REJECT_DUPLICATES | JSON_DECODE_ANY;
    json_t *value = json_loadb(text.size > 0 ? text.data : "", text.size, flags, &error);
    if (!value) {
        err_set(err, ERR_MALFORMED, "The JSON cannot be read: %s.", error.text);
        err->line = error.line > 0 ? (size_t)error.line : 0;
        return ERR_MALFORMED;
    }
    *out = json_in(a, value);
    return *out ? ERR_OK : err_nomem(err);
}

static void write_object(const json_t *object, buffer *out)
{
    const char *key, *separator = "";
    json_t *member;
    buffer_append_char(out, '{');
    json_object_foreach ((json_t *)object, key, member) {
        buffer_append_string(out, separator);
        text_append_json(span_of(key), out);
        buffer_append_char(out, ':');
        json_write(member, out);
        separator = ",";
    }
    buffer_append_char(out, '}');
}

static void write_array(const json_t *array, buffer *out)
{
    buffer_append_char(out, '[');
    for (size_t i = 0; i < json_array_size(array); i++) {
        if (i > 0)
            buffer_append_char(out, ',');
        json_write(json_array_get(array, i), out);
    }
    buffer_append_char(out, ']');
}

void json_write(const json_t *value, buffer *out)
{
    char number[NUMBER_TEXT_MAX];
    if (json_is_object(value))
        write_object(value, out);
    else if (json_is_array(value))
        write_array(value, out);
    else if (json_is_string(value))
        text_append_json((span){json_string_value(value), json_string_length(value)}, out);
    else if (json_is_integer(value))
        buffer_append(out, number, number_format_integer(json_integer_value(value), number));
    else if (json_is_real(value))
        buffer_append(out, number, number_format_double(json_real_value(value), number));
    else if (json_is_boolean(value))
        buffer_append_string(out, json_is_true(value) ? "true" : "false");
    else
        buffer_append_string(out, "null");
}

char *json_text(arena *a, const json_t *value)
{
    buffer text = {};
    json_write(value, &text);
    char *string = text.failed ? arena_fail(a) : arena_string(a, buffer_span(&text));
    buffer_destroy(&text);
    return string;
}

err_code json_check_keys(const json_t *object, const char *kind, const char *const *known, size_t known_count,
                         err_info *err)
{
    const char *key;
    json_t *member;
    json_object_foreach ((json_t *)object, key, member) {
        size_t i = 0;
        while (i < known_count && strcmp(known[i], key) != 0)
            i++;
        if (i == known_count)
            return err_unknown(err, key, kind, key, known, known_count);
    }
    return ERR_OK;
}
