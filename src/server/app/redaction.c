#include "server/app/redaction.h"

static const char blank[] = "This message named someone who has since been erased.";

/* Messages put users' text in single quotes. */
static bool quotes_one_of(const char *sentence, const dictionary *ids)
{
    for (const char *open = strchr(sentence, '\''); open; open = strchr(open + 1, '\''))
        for (const char *close = strchr(open + 1, '\''); close; close = strchr(close + 1, '\''))
            if (dictionary_find(ids, (span){open + 1, (size_t)(close - open - 1)}) != NOT_FOUND)
                return true;
    return false;
}

static bool redact(json_t *sentence, const dictionary *ids)
{
    bool is_telling = json_is_string(sentence) && quotes_one_of(json_string_value(sentence), ids);
    if (is_telling)
        json_string_set(sentence, blank);
    return is_telling;
}

bool redact_sentences(json_t *holder, const dictionary *ids)
{
    bool any = redact(json_object_get(holder, "detail"), ids);
    for (size_t i = 0; i < json_array_size(holder); i++)
        any |= redact(json_array_get(holder, i), ids);
    return any;
}

static err_code rewrite(const json_t *document, arena *a, span *out, err_info *err)
{
    const char *text = json_text(a, document);
    if (!text)
        return err_nomem(err);
    *out = span_of(text);
    return ERR_OK;
}

err_code redact_problem(span text, const dictionary *ids, arena *a, span *out, err_info *err)
{
    json_t *problem;
    *out = text;
    TRY(json_parse(text, a, &problem, err));
    return redact_sentences(problem, ids) ? rewrite(problem, a, out, err) : ERR_OK;
}

static bool is_one_of(const json_t *value, const dictionary *ids)
{
    return ids && json_is_string(value) &&
           dictionary_find(ids, (span){json_string_value(value), json_string_length(value)}) != NOT_FOUND;
}

static bool is_about(const json_t *row, const dictionary *ids, const dictionary *row_ids)
{
    const json_t *reasons = json_object_get(row, "reasons");
    for (size_t i = 0; i < json_array_size(reasons); i++)
        if (is_one_of(json_object_get(json_array_get(reasons, i), "value"), ids))
            return true;
    return is_one_of(json_object_get(row, "id"), row_ids);
}

err_code redact_event(span text, const dictionary *ids, const dictionary *row_ids, arena *a, span *out,
                      err_info *err)
{
    json_t *event;
    *out = text;
    TRY(json_parse(text, a, &event, err));
    const json_t *data = json_object_get(event, "data");
    json_t *rows = json_object_get(data, "rows");
    bool is_changed = redact_sentences(json_object_get(data, "error"), ids);
    for (size_t i = json_array_size(rows); i-- > 0;) {
        is_changed |= redact_sentences(json_object_get(json_array_get(rows, i), "warnings"), ids);
        if (is_about(json_array_get(rows, i), ids, row_ids))
            is_changed |= json_array_remove(rows, i) == 0;
    }
    if (rows && json_array_size(rows) == 0) {
        *out = (span){};
        return ERR_OK;
    }
    return is_changed ? rewrite(event, a, out, err) : ERR_OK;
}
