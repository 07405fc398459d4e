/* Takes people out of a stored model. What was learnt from many rows, such as centres and counts, stays. */
#include "base/text.h"
#include "ml/algorithm.h"
#include "ml/erasure/internal.h"

bool erasure_names_column(const json_t *names, const char *column_name)
{
    for (size_t i = 0; i < json_array_size(names); i++)
        if (erasure_names_column(json_array_get(names, i), column_name))
            return true;
    if (!json_is_string(names))
        return false;
    const char *name = json_string_value(names);
    return strcmp(name, column_name) == 0 || text_is(text_trim(span_of(name)), column_name);
}

static err_code check_opens(const ml_artifact *artifact, err_info *err)
{
    ml_model *model;
    arena *scratch = arena_new();
    err_code code = scratch ? ml_open(artifact, nullptr, scratch, &model, err) : err_nomem(err);
    arena_free(scratch);
    return code;
}

err_code ml_erase(ml_artifact *artifact, const ml_erasure *request, arena *a, ml_erased *out, err_info *err)
{
    TRY(check_opens(artifact, err));
    const char *name = json_string_value(json_object_get(artifact->report, "algorithm"));
    ml_erasing e = {ml_algorithm_find(name), .artifact = *artifact, .arena = a, .erased = request->rows};
    *out = (ml_erased){};
    TRY(erasure_drop_people(&e, request, out, err));
    TRY(erasure_find_secrets(&e, request, err));
    if (e.algorithm->erase)
        TRY(e.algorithm->erase(&e, err));
    erasure_blot_secrets(&e); /* Last, since the algorithm finds its copies of the rows by their values. */
    *artifact = e.artifact;
    out->is_changed = e.is_changed;
    return e.is_changed ? check_opens(artifact, err) : ERR_OK;
}
