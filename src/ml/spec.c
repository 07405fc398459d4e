#include "ml/spec.h"

#include "ml/algorithm.h"

static const char *const own_fields[] = {"algorithm", "params", "features", "exclude", "keep",
                                         "id",        "target", "scale",    "seed"};

static const char *const scale_names[] = {[SCALE_AUTO] = "auto",     [SCALE_STANDARD] = "standard",
                                          [SCALE_ROBUST] = "robust", [SCALE_MINMAX] = "minmax",
                                          [SCALE_NONE] = "none",     nullptr};

static const param_spec settings[] = {
    {PARAM_FIELD(ml_spec, id), .kind = PARAM_COLUMN},
    {PARAM_FIELD(ml_spec, target), .kind = PARAM_COLUMN},
    {PARAM_FIELD(ml_spec, scale), .kind = PARAM_CHOICE, .choices = scale_names},
    {PARAM_FIELD(ml_spec, seed), .kind = PARAM_COUNT, .max = 0x1p53 - 1},
};

/* A null is as good as an absent field. */
static const json_t *given_field(const json_t *fields, const char *name)
{
    const json_t *value = json_object_get(fields, name);
    return json_is_null(value) ? nullptr : value;
}

/* A parameter given beside `params` is not a misspelling, so the nearest field's name would mislead. */
static err_code check_no_loose_params(const json_t *fields, err_info *err)
{
    const char *name = json_string_value(given_field(fields, "algorithm"));
    const ml_algorithm *algorithm = name ? ml_algorithm_find(name) : nullptr;
    for (size_t i = 0; algorithm && i < algorithm->params.count; i++) {
        const char *param = algorithm->params.specs[i].name;
        if (json_object_get(fields, param))
            return err_field(err, param, "'%s' is a parameter of %s. Put it inside 'params'.", param, name);
    }
    return ERR_OK;
}

err_code ml_spec_check_names(const json_t *fields, const char *const *caller_fields, arena *a, err_info *err)
{
    if (!json_is_object(fields))
        return err_set(err, ERR_INVALID, "A job must be a JSON object.");
    TRY(check_no_loose_params(fields, err));
    size_t count = 0;
    while (caller_fields && caller_fields[count])
        count++;
    const char **known = arena_array(a, count + COUNT_OF(own_fields), sizeof *known);
    if (!known)
        return err_nomem(err);
    for (size_t i = 0; i < count; i++)
        known[i] = caller_fields[i];
    for (size_t i = 0; i < COUNT_OF(own_fields); i++)
        known[count++] = own_fields[i];
    return json_check_keys(fields, "field", known, count, err);
}

static err_code read_algorithm(const json_t *fields, ml_spec *spec, arena *a, err_info *err)
{
    const char *name = json_string_value(given_field(fields, "algorithm"));
    if (!name)
        return err_field(err, "algorithm", "A job needs the name of an 'algorithm', such as \"%s\".",
                         ml_registry[0]->name);
    TRY(ml_algorithm_resolve(name, &spec->algorithm, err));
    param_list list = spec->algorithm->params;
    param_context context = {spec->limits, spec->schema, a};
    TRY(params_parse(list, given_field(fields, "params"), &context, &spec->params, err));
    for (size_t i = 0; i < list.count; i++)
        spec_need(spec, param_column(&list.specs[i], spec->params));
    return ERR_OK;
}

static void add_once(table *columns, const column *c)
{
    if (!table_find(columns, c->name))
        table_share(columns, c->name, c);
}

static err_code read_columns(const json_t *fields, const char *field, const table *schema, table *out,
                             err_info *err)
{
    const json_t *names = given_field(fields, field);
    bool all_text = !names || json_is_array(names);
    for (size_t i = 0; i < json_array_size(names); i++)
        all_text &= json_is_string(json_array_get(names, i));
    if (!all_text)
        return err_field(err, field, "'%s' must be a list of column names.", field);

    for (size_t i = 0; i < json_array_size(names); i++) {
        const column *c;
        TRY(table_resolve(schema, json_string_value(json_array_get(names, i)), field, out->arena, &c, err));
        add_once(out, c);
    }
    return arena_status(out->arena, err);
}

static err_code check_not_feature(const ml_spec *spec, const column *c, const char *role, err_info *err)
{
    if (!c || !table_find(spec->features, c->name))
        return ERR_OK;
    err_field(err, "features", "'%s' is the %s, so it cannot be a feature too. Take it out of 'features'.",
              c->name, role);
    return err_at_column(err, c->name);
}

static err_code read_settings(const json_t *fields, ml_spec *spec, arena *a, err_info *err)
{
    TRY(read_columns(fields, "features", spec->schema, spec->features, err));
    TRY(read_columns(fields, "exclude", spec->schema, spec->exclude, err));
    TRY(read_columns(fields, "keep", spec->schema, spec->keep, err));
    param_context context = {spec->limits, spec->schema, a};
    for (const param_spec *setting = settings; setting < settings + COUNT_OF(settings); setting++)
        TRY(param_parse(setting, json_object_get(fields, setting->name), &context, spec, err));
    if (given_field(fields, "features") && spec->features->column_count == 0)
        return err_field(err, "features", "'features' is empty. Name a column, or leave it out to use all.");
    TRY(check_not_feature(spec, spec->id, "id", err));
    return check_not_feature(spec, spec->target, "target", err);
}

err_code ml_spec_parse(const json_t *fields, const char *const *caller_fields, const table_summary *dataset,
                       ml_limits limits, arena *a, ml_spec **out, err_info *err)
{
    ml_spec *spec = arena_zeroed(a, 1, sizeof *spec);
    if (!spec)
        return err_nomem(err);
    spec->limits = limits;
    spec->schema = dataset->schema;
    spec->features = table_new(a, 0);
    spec->exclude = table_new(a, 0);
    spec->keep = table_new(a, 0);
    spec->needed = table_new(a, 0);
    TRY(arena_status(a, err));

    TRY(ml_spec_check_names(fields, caller_fields, a, err));
    TRY(read_algorithm(fields, spec, a, err));
    TRY(read_settings(fields, spec, a, err));
    TRY(spec->algorithm->plan(spec, err));
    TRY(arena_status(a, err));
    *out = spec;
    return ERR_OK;
}

void spec_need(ml_spec *spec, const column *c)
{
    if (c)
        add_once(spec->needed, c);
}

const table *ml_spec_columns(const ml_spec *spec)
{
    return spec->needed;
}
