#include "ml/params.h"

#include "base/text.h"

static const char *const kind_names[] = {
    [PARAM_COUNT] = "integer", [PARAM_REAL] = "number", [PARAM_CHOICE] = "choice"};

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

static err_code read_choice(const param_spec *spec, const json_t *given, const char *field, double *out,
                            err_info *err)
{
    size_t count = 0;
    for (; spec->choices[count]; count++) {
        if (is_word(given, spec->choices[count])) {
            *out = (double)count;
            return ERR_OK;
        }
    }
    if (!json_is_string(given))
        return err_field(err, field, "'%s' must be text, such as \"%s\".", spec->name, spec->choices[0]);
    return err_unknown(err, field, spec->name, json_string_value(given), spec->choices, count);
}

static err_code read_number(const param_spec *spec, const json_t *given, const char *field, ml_limits limits,
                            double *out, err_info *err)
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
    return err_field(err, field, "'%s' must be %sa %snumber from %.16g to %.16g%s.", spec->name,
                     spec->automatic ? "\"auto\" or " : "", whole ? "whole " : "", spec->min, max,
                     spec->counts_clusters ? " (the server's --max-k)" : "");
}

err_code param_parse(const param_spec *spec, const json_t *given, const char *field, ml_limits limits,
                     void *values, err_info *err)
{
    double value = default_of(spec);
    if (given && !json_is_null(given))
        TRY(spec->kind == PARAM_CHOICE ? read_choice(spec, given, field, &value, err)
                                       : read_number(spec, given, field, limits, &value, err));
    store(spec, value, values);
    return ERR_OK;
}

err_code params_parse(param_list list, const json_t *given, ml_limits limits, arena *a, void **out,
                      err_info *err)
{
    const char **names = arena_array(a, list.count, sizeof *names);
    void *values = arena_zeroed(a, 1, list.struct_size);
    if (!names || !values)
        return err_nomem(err);
    for (size_t i = 0; i < list.count; i++)
        names[i] = list.specs[i].name;

    if (json_is_object(given))
        TRY(json_check_keys(given, "parameter", names, list.count, err));
    else if (given && !json_is_null(given))
        return err_field(err, "params", "'params' must be an object of names and values.");
    for (size_t i = 0; i < list.count; i++)
        TRY(param_parse(&list.specs[i], json_object_get(given, names[i]), names[i], limits, values, err));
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

json_t *params_report(param_list list, const void *values)
{
    json_t *report = json_object();
    for (size_t i = 0; i < list.count; i++) {
        const param_spec *spec = &list.specs[i];
        report = json_with(report, spec->name, value_json(spec, load(spec, values)));
    }
    return report;
}

static json_t *describe(const param_spec *spec)
{
    json_t *described = json_pack("{s:s, s:s, s:s}", "name", spec->name, "type", kind_names[spec->kind],
                                  "description", spec->help);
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
