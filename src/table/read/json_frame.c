/* The JSON around the rows: what opens them, parts them and closes them. */
#include "table/read/json_value.h"
#include "table/read/layout.h"

/* Reads from after the rows' closing bracket to the end. Members beside "rows" are checked and dropped. */
static err_code read_ending(cursor *c, text_form form)
{
    while (form == FORM_JSON_WRAPPED) {
        bool is_closed;
        span ignored;
        TRY(json_read_comma(c, '}', &is_closed));
        if (is_closed)
            break;
        TRY(json_read_key(c, &ignored));
        TRY(json_read_value(c, &ignored));
    }
    c->at = json_skip_space(c, c->at);
    if (c->at < c->end)
        return cursor_fail(c, c->at, "More text follows the end of the JSON. Send all rows in one array.");
    return c->is_last ? ERR_OK : cursor_cut(c);
}

static err_code expect_row(cursor *c)
{
    if (json_next(c) == '{')
        return ERR_OK;
    return cursor_fail(c, c->at, "A row was expected, as a JSON object such as {\"age\": 31}.");
}

static err_code enter_array(cursor *c, text_form form)
{
    c->at++;
    if (json_next(c) != ']')
        return expect_row(c);
    c->at++;
    return read_ending(c, form);
}

/* Moves from an object's brace to the array in its member "rows". Faults are left for the row's reader. */
static bool find_rows_member(cursor *c)
{
    c->at++;
    for (bool is_closed = false; !is_closed;) {
        span key, value;
        if (json_read_key(c, &key) != ERR_OK)
            return false;
        if (span_equal(key, span_of("rows")) && json_next(c) == '[')
            return true;
        if (json_read_value(c, &value) != ERR_OK || json_read_comma(c, '}', &is_closed) != ERR_OK)
            return false;
    }
    return false;
}

err_code json_read_opening(cursor *c, text_form *out)
{
    if (*c->at == '[') {
        *out = FORM_JSON_ARRAY;
        return enter_array(c, *out);
    }
    /* A single row to predict seldom holds a bracket, and is then spared a second reading. */
    bool may_wrap = !c->is_last || memchr(c->at, '[', (size_t)(c->end - c->at));
    cursor probe = *c;
    if (may_wrap && find_rows_member(&probe)) {
        *c = probe;
        *out = FORM_JSON_WRAPPED;
        return enter_array(c, *out);
    }
    *out = FORM_JSON_LINES;
    return probe.is_cut ? cursor_cut(c) : arena_status(c->arena, c->err);
}

err_code json_read_separator(cursor *c, text_form form)
{
    if (form == FORM_JSON_LINES) {
        c->at = json_skip_space(c, c->at);
        return c->at == c->end && c->is_last ? ERR_OK : expect_row(c);
    }
    bool is_closed;
    TRY(json_read_comma(c, ']', &is_closed));
    return is_closed ? read_ending(c, form) : expect_row(c);
}
