/* A class may be an erased person's own value. Classes also stand outside the tables' cells, as names. */
#include "ml/supervised/learner.h"

/* A new reference, or null when out of memory. */
static json_t *with_blotted_keys(ml_erasing *erasing, json_t *counts)
{
    if (!json_is_object(counts))
        return json_incref(counts);
    json_t *copy = json_object(), *inner;
    const char *key;
    json_object_foreach (counts, key, inner) {
        copy = json_with(copy, erasing_blotted(erasing, key), with_blotted_keys(erasing, inner));
    }
    return copy;
}

static bool blot_confusion(ml_erasing *erasing, const char *part)
{
    json_t *rated = json_object_get(json_object_get(erasing->artifact.report, "metrics"), part);
    json_t *confusion = json_object_get(rated, "confusion");
    return !confusion || json_object_set_new(rated, "confusion", with_blotted_keys(erasing, confusion)) == 0;
}

static bool blot_positive(ml_erasing *erasing)
{
    json_t *params = json_object_get(erasing->artifact.report, "params");
    const char *positive = json_string_value(json_object_get(params, "positive"));
    return !positive ||
           json_object_set_new(params, "positive", json_string(erasing_blotted(erasing, positive))) == 0;
}

err_code learning_erase(ml_erasing *erasing, err_info *err)
{
    const table *rows = artifact_find(&erasing->artifact, "rows");
    const column *chances = rows ? table_find(rows, "probabilities") : nullptr;
    for (size_t i = 0; chances && i < chances->child_count; i++)
        chances->children[i]->name = erasing_blotted(erasing, chances->children[i]->name);
    if (!blot_confusion(erasing, "train") || !blot_confusion(erasing, "test") || !blot_positive(erasing))
        return err_nomem(err);
    TRY(arena_status(erasing->arena, err));
    const learner *method = erasing->algorithm->variant;
    return method->erase ? method->erase(erasing, err) : ERR_OK;
}
