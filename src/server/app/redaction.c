#include "server/app/redaction.h"

#include "base/text.h"

/* Messages cut long values short, but never to less than this. */
enum { OPENING_SIZE = 20 };

static const char blank[] = "This message named someone who has since been erased.";
static const char blank_caveat[] = "it had an odd value in a row that has been erased";

static span opening_of(span value)
{
    return (span){value.data, size_min(value.size, OPENING_SIZE)};
}

void redactor_add_quotable(redactor *r, const dictionary *values)
{
    for (size_t i = 0; i < dictionary_count(values); i++)
        dictionary_add(r->openings, opening_of(text_trim(dictionary_key(values, i))));
}

/* Messages put users' text in single quotes. */
static bool quotes_them(const redactor *r, const char *sentence)
{
    for (const char *open = strchr(sentence, '\''); open; open = strchr(open + 1, '\'')) {
        for (const char *close = strchr(open + 1, '\''); close; close = strchr(close + 1, '\'')) {
            span quoted = {open + 1, (size_t)(close - open - 1)};
            if (dictionary_find(r->openings, opening_of(quoted)) != NOT_FOUND)
                return true;
        }
    }
    return false;
}

static bool redact(const redactor *r, json_t *sentence, const char *replacement)
{
    bool is_telling = json_is_string(sentence) && quotes_them(r, json_string_value(sentence));
    if (is_telling)
        json_string_set(sentence, replacement);
    return is_telling;
}

/* In a list of them, or a problem's `detail`. Gives whether any was replaced. */
static bool redact_sentences(const redactor *r, json_t *holder)
{
    bool any = redact(r, json_object_get(holder, "detail"), blank);
    for (size_t i = 0; i < json_array_size(holder); i++)
        any |= redact(r, json_array_get(holder, i), blank);
    return any;
}

void redact_description(const redactor *r, json_t *description)
{
    redact_sentences(r, json_object_get(description, "warnings"));
    const json_t *ignored = json_object_get(description, "ignored");
    for (size_t i = 0; i < json_array_size(ignored); i++)
        redact(r, json_object_get(json_array_get(ignored, i), "reason"), blank_caveat);
}

void redact_schema(const redactor *r, const table *schema)
{
    for (size_t i = 0; i < schema->column_count; i++)
        if (schema->columns[i]->caveat && quotes_them(r, schema->columns[i]->caveat))
            schema->columns[i]->caveat = blank_caveat;
}

static err_code rewrite(const json_t *document, arena *a, span *out, err_info *err)
{
    const char *text = json_text(a, document);
    if (!text)
        return err_nomem(err);
    *out = span_of(text);
    return ERR_OK;
}

err_code redact_problem(const redactor *r, span text, arena *a, span *out, err_info *err)
{
    json_t *problem;
    *out = text;
    TRY(json_parse(text, a, &problem, err));
    return redact_sentences(r, problem) ? rewrite(problem, a, out, err) : ERR_OK;
}

static bool is_one_of(const json_t *value, const dictionary *ids)
{
    return json_is_string(value) &&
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

/* Someone else's alert may give one of the people as the usual value. */
static bool redact_typical(const redactor *r, const json_t *row)
{
    bool any = false;
    const json_t *reasons = json_object_get(row, "reasons");
    for (size_t i = 0; i < json_array_size(reasons); i++) {
        json_t *reason = json_array_get(reasons, i);
        if (is_one_of(json_object_get(reason, "typical"), r->personal))
            any |= json_object_set(reason, "typical", json_null()) == 0;
    }
    return any;
}

err_code redact_event(const redactor *r, span text, const dictionary *row_ids, arena *a, span *out,
                      err_info *err)
{
    json_t *event;
    *out = text;
    TRY(json_parse(text, a, &event, err));
    const json_t *data = json_object_get(event, "data");
    json_t *rows = json_object_get(data, "rows");
    bool is_changed = redact_sentences(r, json_object_get(data, "error"));
    for (size_t i = json_array_size(rows); i-- > 0;) {
        is_changed |= redact_sentences(r, json_object_get(json_array_get(rows, i), "warnings"));
        is_changed |= redact_typical(r, json_array_get(rows, i));
        if (is_about(json_array_get(rows, i), r->personal, row_ids))
            is_changed |= json_array_remove(rows, i) == 0;
    }
    if (rows && json_array_size(rows) == 0) {
        *out = (span){};
        return ERR_OK;
    }
    return is_changed ? rewrite(event, a, out, err) : ERR_OK;
}
