#include "ml/roles.h"

#include "ml/column_names.h"
#include "table/read/dates.h"

enum {
    MOST_CATEGORIES = 1000, /* Text with more values than this is free text, however often they repeat. */
    FEW_CATEGORIES = 10,    /* Text with no more than this is a category, if any value repeats. */
};

static const char constant[] = "constant";

/* A column that might be a feature, and why it is not; null if it is. */
typedef struct {
    const char *name, *reason;
    feature_profile profile;
} verdict;

static bool names_features(const ml_spec *spec)
{
    return spec->features->column_count > 0;
}

static const table *candidates_of(const ml_spec *spec)
{
    return names_features(spec) ? spec->features : spec->schema;
}

static bool same_column(const column *c, const column *other)
{
    return other && strcmp(c->name, other->name) == 0;
}

/* Guesses never overrule a job that names its features. */
static const char *reason_from_schema(const ml_spec *spec, const column *c, const column *id)
{
    if (same_column(c, id))
        return "id";
    if (same_column(c, spec->target))
        return "target";
    if (table_find(spec->exclude, c->name))
        return "excluded";
    if (names_features(spec))
        return nullptr;
    if (table_find(spec->keep, c->name))
        return "keep";
    if (c->caveat)
        return c->caveat;
    if (c->type == COLUMN_DATETIME)
        return "date";
    if (named_like_id(c->name))
        return "named like an id";
    return named_like_label(c->name) ? "named like a label" : nullptr;
}

static bool is_free_text(const feature_profile *profile)
{
    size_t count = profile->levels.count;
    if (count <= FEW_CATEGORIES)
        return count > 2 && count == profile->present;
    return count > MOST_CATEGORIES || count > profile->present / 2;
}

/* A day of the month, or a spreadsheet's count of days since 1900, under a date's name. */
static bool is_date_number(const feature_profile *profile)
{
    const moments *m = &profile->moments;
    bool is_day = profile->column->type == COLUMN_INTEGER && m->min >= 1 && m->max >= 28 && m->max <= 31;
    bool is_serial = m->min >= 20000 && m->max <= 60000;
    return (is_day || is_serial) && name_suggests_date(span_of(profile->column->name));
}

static const char *reason_from_values(const ml_spec *spec, const feature_profile *profile)
{
    if (profile->present == 0)
        return "empty";
    if (names_features(spec))
        return nullptr;
    if (is_date_number(profile))
        return "date";
    if (is_free_text(profile))
        return "free text";
    return profile_is_constant(profile) ? constant : nullptr;
}

static err_code refuse_no_features(const char *example, const char *reason, err_info *err)
{
    return err_field(err, "features",
                     "No column is left to learn from: '%s', for one, is left out (%s). Name columns that "
                     "hold numbers, categories or dates in 'features'.",
                     example, reason);
}

static err_code refuse_spoiled(const column *c, err_info *err)
{
    err_field(err, "features",
              "'%s' cannot be a feature. It is text, since %s. To use its values as categories, upload it "
              "with type.%s=text.",
              c->name, c->caveat, c->name);
    return err_at_column(err, c->name);
}

err_code roles_plan(ml_spec *spec, err_info *err)
{
    const table *candidates = candidates_of(spec);
    size_t usable = 0;
    for (size_t i = 0; i < candidates->column_count; i++) {
        const column *c = candidates->columns[i];
        if (reason_from_schema(spec, c, spec->id))
            continue;
        if (c->caveat)
            return refuse_spoiled(c, err);
        spec_need(spec, c);
        usable++;
    }
    if (usable == 0) {
        size_t last = candidates->column_count - 1; /* The target is no news as an example. */
        if (last > 0 && same_column(candidates->columns[last], spec->target))
            last--;
        const column *c = candidates->columns[last];
        return refuse_no_features(c->name, reason_from_schema(spec, c, spec->id), err);
    }
    if (names_features(spec))
        TRY(features_check_width(usable, spec->limits.features, err));

    ids_plan(spec);
    spec_need(spec, spec->target);
    for (size_t i = 0; i < spec->keep->column_count; i++)
        spec_need(spec, spec->keep->columns[i]);
    return ERR_OK;
}

static err_code judge(ml_training *training, const column *c, const column *id, verdict *out, err_info *err)
{
    const ml_spec *spec = training->spec;
    *out = (verdict){.name = c->name, .reason = reason_from_schema(spec, c, id)};
    if (out->reason)
        return ERR_OK;
    size_t most_levels = names_features(spec) ? SIZE_MAX : MOST_CATEGORIES;
    TRY(profile_column(table_find(training->data, c->name), most_levels, training->team, training->scratch,
                       &out->profile, err));
    out->reason = reason_from_values(spec, &out->profile);
    return ERR_OK;
}

/* Rows that are all alike still make a model, though only constants are there to make it of. */
static void fall_back_on_constants(verdict *verdicts, size_t count, ml_draft *draft)
{
    for (size_t i = 0; i < count; i++)
        if (!verdicts[i].reason)
            return;
    for (size_t i = 0; i < count; i++)
        if (verdicts[i].reason == constant)
            verdicts[i].reason = nullptr;
    draft_warn(draft, "No usable column varies, so the model cannot tell the rows apart.");
}

static err_code choose_features(ml_training *training, const column *id, feature_list *out, err_info *err)
{
    const table *candidates = candidates_of(training->spec);
    size_t count = candidates->column_count;
    verdict *verdicts = arena_array(training->scratch, count, sizeof *verdicts);
    feature_profile *chosen = arena_array(training->scratch, count, sizeof *chosen);
    if (!verdicts || !chosen)
        return err_nomem(err);
    for (size_t i = 0; i < count; i++)
        TRY(judge(training, candidates->columns[i], id, &verdicts[i], err));
    fall_back_on_constants(verdicts, count, &training->draft);

    size_t used = 0;
    for (const verdict *v = verdicts; v < verdicts + count; v++) {
        if (v->reason) {
            draft_append(&training->draft, "ignored",
                         json_pack("{s:s, s:s}", "column", v->name, "reason", v->reason));
        } else {
            draft_append(&training->draft, "features", json_string(v->name));
            chosen[used++] = v->profile;
        }
    }
    *out = (feature_list){chosen, used};
    return used > 0 ? ERR_OK : refuse_no_features(verdicts[count - 1].name, verdicts[count - 1].reason, err);
}

err_code roles_assign(ml_training *training, column_roles *out, err_info *err)
{
    const column *target = training->spec->target;
    out->target = target ? table_find(training->data, target->name) : nullptr;
    TRY(ids_choose(training, &out->ids, err));
    return choose_features(training, out->ids.source, &out->features, err);
}

bool roles_reserves(const ml_algorithm *algorithm, const char *name)
{
    /* A row that is looked up by its id is served with these two beside its own fields. */
    if (strcmp(name, "model") == 0 || strcmp(name, "version") == 0)
        return true;
    const ml_grouping *grouping = algorithm->grouping;
    if (!grouping || !grouping->ungrouped_name)
        return false;
    size_t prefix = strlen("previous_");
    return strcmp(name, "name") == 0 ||
           (strncmp(name, "previous_", prefix) == 0 && strcmp(name + prefix, grouping->number) == 0);
}

const column *roles_carry(const ml_training *training, table *rows, const column *c)
{
    const ml_spec *spec = training->spec;
    const char *name = c->name;
    while (name && (table_find(rows, name) || roles_reserves(spec->algorithm, name) ||
                    (name != c->name && table_find(spec->needed, name))))
        name = arena_printf(rows->arena, "%s_input", name);
    return table_share(rows, name, c);
}

err_code roles_add_rows(ml_training *training, const column_roles *roles, const table *fields, err_info *err)
{
    table *rows = draft_add_table(&training->draft, "rows", training->data->rows);
    if (!rows)
        return err_nomem(err);
    table_share(rows, "id", roles->ids.values);
    for (size_t i = 0; i < fields->column_count; i++)
        table_share(rows, fields->columns[i]->name, fields->columns[i]);

    const table *keep = training->spec->keep;
    for (size_t i = 0; i < keep->column_count; i++)
        roles_carry(training, rows, table_find(training->data, keep->columns[i]->name));
    return draft_status(&training->draft, err);
}
