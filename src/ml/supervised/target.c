#include "ml/supervised/target.h"

#include "ml/features/classes.h"

/* Whole numbers with no more values than this are taken for classes. */
enum { FEW_CLASSES = 10 };

static err_code read_values(ml_training *training, const column *target, examples *out, err_info *err)
{
    const learning_params *params = training->params;
    TRY(column_demand_numbers(target, "target", err));
    if (params->positive)
        return err_field(err, "positive", "'positive' names a class, but '%s' is predicted as a number.",
                         target->name);
    double *scratch =
        arena_array(training->scratch, target->type == COLUMN_NUMBER ? 0 : target->rows, sizeof *scratch);
    out->class_names = column_take(training->draft.arena, target, nullptr, 0);
    if (!scratch || !out->class_names)
        return err_nomem(err);
    out->truth =
        (outcomes){.rows = target->rows, .values = (double *)numbers_view(target, 0, target->rows, scratch)};
    return ERR_OK;
}

static err_code find_positive(const json_t *given, const levels *classes, const column *target, arena *a,
                              size_t *out, err_info *err)
{
    *out = given || classes->count == 2 ? classes_find_value(classes, given, a) : NOT_FOUND;
    TRY(arena_status(a, err));
    if (*out == NOT_FOUND && given)
        return err_field(err, "positive", "'positive' must be a value of '%s', such as '%.*s'.", target->name,
                         QUOTED(classes->names[classes->count - 1]));
    if (*out == NOT_FOUND && classes->count == 2)
        *out = 1;
    return ERR_OK;
}

static err_code read_classes(ml_training *training, const column *target, const levels *classes,
                             examples *out, err_info *err)
{
    learning_params *params = training->params;
    if (classes->count > MOST_CLASSES)
        return err_field(err, "target",
                         "'%s' has more than %d different values, too many for classes. To predict an "
                         "amount, use linear, or knn with the task regression.",
                         target->name, MOST_CLASSES);
    if (classes->count < 2)
        return err_field(err, "target",
                         "'%s' has only one value, so there is nothing to tell apart. Rows where it is empty "
                         "are skipped: if that means no, fill them in.",
                         target->name);
    uint32_t first_rows[MOST_CLASSES] = {};
    for (size_t row = target->rows; row-- > 0;)
        first_rows[classes->of_row[row]] = (uint32_t)row;
    out->class_names = column_take(training->draft.arena, target, first_rows, classes->count);
    if (!out->class_names)
        return err_nomem(err);
    out->truth = (outcomes){.rows = target->rows, .class_count = classes->count, .classes = classes->of_row};
    TRY(find_positive(params->positive, classes, target, training->scratch, &out->positive, err));
    if (out->positive != NOT_FOUND && !params->positive) {
        span name = classes->names[out->positive];
        params->positive = json_in(training->draft.arena, json_stringn(name.data, name.size));
    }
    return draft_status(&training->draft, err);
}

static bool looks_like_classes(const column *target, const levels *classes)
{
    if (target->type == COLUMN_TEXT || target->type == COLUMN_BOOLEAN)
        return true;
    int64_t whole;
    bool is_few = classes->count >= 2 && classes->count <= FEW_CLASSES;
    for (size_t i = 0; is_few && i < classes->count; i++)
        is_few = number_parse_integer(classes->names[i], &whole);
    return is_few;
}

err_code target_read(ml_training *training, const column *target, examples *out, err_info *err)
{
    learning_params *params = training->params;
    const learner *method = training->spec->algorithm->variant;
    levels classes = {};
    if (method->task != TASK_AUTO)
        params->task = method->task;
    if (params->task != TASK_REGRESSION)
        TRY(classes_find(target, MOST_CLASSES, training->team, training->scratch, &classes, err));
    if (params->task == TASK_AUTO)
        params->task = looks_like_classes(target, &classes) ? TASK_CLASSIFICATION : TASK_REGRESSION;
    out->positive = NOT_FOUND;
    return params->task == TASK_REGRESSION ? read_values(training, target, out, err)
                                           : read_classes(training, target, &classes, out, err);
}

outcomes target_take(const outcomes *truth, const uint32_t *rows, size_t count, arena *a)
{
    outcomes taken = {.rows = count, .class_count = truth->class_count};
    if (truth->class_count > 0)
        taken.classes = arena_array(a, count, sizeof *taken.classes);
    else
        taken.values = arena_array(a, count, sizeof *taken.values);
    for (size_t i = 0; taken.classes && i < count; i++)
        taken.classes[i] = truth->classes[rows[i]];
    for (size_t i = 0; taken.values && i < count; i++)
        taken.values[i] = truth->values[rows[i]];
    return taken;
}
