#include "ml/params.h"

#include "base/text.h"
#include "table/read/cell.h"

static const char *const kind_names[] = {
    [PARAM_COUNT] = "integer", [PARAM_REAL] = "number", [PARAM_CHOICE] = "choice", [PARAM_COLUMN] = "column",
    [PARAM_DATE] = "date",     [PARAM_NAMES] = "list",  [PARAM_VALUE] = "value"};

static bool is_word(const json_t *value, const char *word)
{
    return json_is_string(value) && text_is(span_of(json_string_value(value)), word);
}

/* NaN stands for "auto". */
static void store(const param_spec *spec, double value, void *values)
{
    void *field = (char *)values + spec->offset;
    if (spec->kind == PARAM_REAL)
        *(double *)field = value;
    else
        *(size_t *)field = isnan(value) ? AUTO_COUNT : (size_t)value;
}

static double load(const param_spec *spec, const void *values)
{
    const void *field = (const char *)values + spec->offset;
    if (spec->kind == PARAM_REAL)
        return *(const double *)field;
    size_t count = *(const size_t *)field;
    return count == AUTO_COUNT ? NAN : (double)count;
}

static double default_of(const param_spec *spec)
{
    return spec->automatic ? NAN : spec->fallback;
}

static err_code read_choice(const param_spec *spec, const json_t *given, double *out, err_info *err)
{
    size_t count = 0;
    for (; spec->choices[count]; count++) {
        if (is_word(given, spec->choices[count])) {
            *out = (double)count;
            return ERR_OK;
        }
    }
    if (!json_is_string(given))
        return err_field(err, spec->name, "'%s' must be text, such as \"%s\".", spec->name, spec->choices[0]);
    return err_unknown(err, spec->name, spec->name, json_string_value(given), spec->choices, count);
}

static err_code read_number(const param_spec *spec, const json_t *given, ml_limits limits, double *out,
                            err_info *err)
{
    if (spec->automatic && is_word(given, "auto")) {
        *out = NAN;
        return ERR_OK;
    }
    double value = json_number_value(given);
    double max = spec->counts_clusters ? (double)limits.clusters : spec->max;
    bool whole = spec->kind == PARAM_COUNT;
    if (json_is_number(given) && value >= spec->min && value <= max && (!whole || value == floor(value))) {
        *out = value;
        return ERR_OK;
    }
    return err_field(err, spec->name, "'%s' must be %sa %snumber from %.16g to %.16g%s.", spec->name,
                     spec->automatic ? "\"auto\" or " : "", whole ? "whole " : "", spec->min, max,
                     spec->counts_clusters ? " (the server's --max-k)" : "");
}

static err_code parse_scalar(const param_spec *spec, const json_t *given, ml_limits limits, void *values,
                             err_info *err)
{
    double value = default_of(spec);
    if (given)
        TRY(spec->kind == PARAM_CHOICE ? read_choice(spec, given, &value, err)
                                       : read_number(spec, given, limits, &value, err));
    store(spec, value, values);
    return ERR_OK;
}

static err_code parse_column(const param_spec *spec, const json_t *given, const param_context *context,
                             const column **out, err_info *err)
{
    *out = nullptr;
    if (given && !json_is_string(given))
        return err_field(err, spec->name, "'%s' must be the name of a column.", spec->name);
    return given ? table_resolve(context->schema, json_string_value(given), spec->name, context->arena, out,
                                 err)
                 : ERR_OK;
}

static err_code parse_date(const param_spec *spec, const json_t *given, int64_t *out, err_info *err)
{
    *out = MISSING_INTEGER;
    span text = {json_string_value(given), json_string_length(given)};
    if (given && (text.size == 0 || !cell_parse_datetime(text, out)))
        return err_field(err, spec->name, "'%s' must be a date, such as \"2024-03-25\".", spec->name);
    return ERR_OK;
}

err_code params_read_names(const json_t *given, const char *field, arena *a, const json_t **out,
                           err_info *err)
{
    json_t *names = json_in(a, json_array());
    bool is_sound = json_is_array(given);
    for (size_t i = 0; is_sound && i < json_array_size(given); i++) {
        json_t *name = json_array_get(given, i);
        is_sound = json_is_string(name) || json_is_number(name);
        const char *text = json_is_string(name) ? json_string_value(name) : json_text(a, name);
        if (json_array_append_new(names, json_string(text)) != 0)
            return err_nomem(err);
    }
    *out = names;
    if (!is_sound)
        return err_field(err, field, "'%s' must be a list of ids, such as [\"A1\", \"B2\"].", field);
    return arena_status(a, err);
}

err_code param_parse(const param_spec *spec, const json_t *given, const param_context *context, void *values,
                     err_info *err)
{
    void *field = (char *)values + spec->offset;
    given = json_is_null(given) ? nullptr : given;
    if (!given && spec->required)
        return err_field(err, spec->name, "'params' needs '%s'. %s", spec->name, spec->help);
    switch (spec->kind) {
    case PARAM_COLUMN:
        return parse_column(spec, given, context, field, err);
    case PARAM_DATE:
        return parse_date(spec, given, field, err);
    case PARAM_NAMES:
        return given ? params_read_names(given, spec->name, context->arena, field, err) : ERR_OK;
    case PARAM_VALUE:
        *(const json_t **)field = given;
        if (json_is_array(given) || json_is_object(given))
            return err_field(err, spec->name, "'%s' must be one value.", spec->name);
        return ERR_OK;
    default:
        return parse_scalar(spec, given, context->limits, values, err);
    }
}

static const void *field_of(const param_spec *spec, const void *values)
{
    return (const char *)values + spec->offset;
}

const column *param_column(const param_spec *spec, const void *values)
{
    return spec->kind == PARAM_COLUMN ? *(const column *const *)field_of(spec, values) : nullptr;
}

err_code params_parse(param_list list, const json_t *given, const param_context *context, void **out,
                      err_info *err)
{
    const char **names = arena_array(context->arena, list.count, sizeof *names);
    void *values = arena_zeroed(context->arena, 1, list.struct_size);
    if (!names || !values)
        return err_nomem(err);
    for (size_t i = 0; i < list.count; i++)
        names[i] = list.specs[i].name;

    if (json_is_object(given))
        TRY(json_check_keys(given, "parameter", names, list.count, err));
    else if (given && !json_is_null(given))
        return err_field(err, "params", "'params' must be an object of names and values.");
    for (size_t i = 0; i < list.count; i++)
        TRY(param_parse(&list.specs[i], json_object_get(given, names[i]), context, values, err));
    *out = values;
    return ERR_OK;
}

static json_t *value_json(const param_spec *spec, double value)
{
    if (isnan(value))
        return json_string("auto");
    if (spec->kind == PARAM_CHOICE)
        return json_string(spec->choices[(size_t)value]);
    return spec->kind == PARAM_COUNT ? json_integer((json_int_t)value) : json_real(value);
}

static json_t *report_value(const param_spec *spec, const void *values)
{
    const void *field = field_of(spec, values);
    if (spec->kind == PARAM_COLUMN)
        return param_column(spec, values) ? json_string(param_column(spec, values)->name) : json_null();
    if (spec->kind == PARAM_DATE)
        return *(const int64_t *)field == MISSING_INTEGER ? json_null()
                                                          : json_instant(*(const int64_t *)field);
    if (spec->kind == PARAM_NAMES)
        return *(json_t *const *)field ? json_incref(*(json_t *const *)field) : json_array();
    if (spec->kind == PARAM_VALUE)
        return *(json_t *const *)field ? json_incref(*(json_t *const *)field) : json_null();
    return value_json(spec, load(spec, values));
}

json_t *params_report(param_list list, const void *values)
{
    json_t *report = json_object();
    for (size_t i = 0; i < list.count; i++) {
        const param_spec *spec = &list.specs[i];
        report = json_with(report, spec->name, report_value(spec, values));
    }
    return report;
}

static json_t *describe(const param_spec *spec)
{
    json_t *described = json_pack("{s:s, s:s, s:s}", "name", spec->name, "type", kind_names[spec->kind],
                                  "description", spec->help);
    described = json_with(described, "required", json_boolean(spec->required));
    if (spec->kind > PARAM_CHOICE)
        return json_with(described, "default", json_null());
    described = json_with(described, "default", value_json(spec, default_of(spec)));
    if (spec->kind == PARAM_CHOICE) {
        json_t *choices = json_array();
        for (const char *const *choice = spec->choices; *choice; choice++)
            choices = json_with_item(choices, json_string(*choice));
        return json_with(described, "choices", choices);
    }
    described = json_with(described, "min", value_json(spec, spec->min));
    return spec->counts_clusters ? described : json_with(described, "max", value_json(spec, spec->max));
}

json_t *params_describe(param_list list)
{
    json_t *described = json_array();
    for (size_t i = 0; i < list.count; i++)
        described = json_with_item(described, describe(&list.specs[i]));
    return described;
}
