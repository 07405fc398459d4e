/* The JSON around the rows: what opens them, parts them and closes them. */
#include "table/read/json_value.h"
#include "table/read/layout.h"

/* Reads from after the rows' closing bracket to the end. Members beside the rows are checked and dropped. */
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

/* The text from the cursor holds `mark`, or may do so past the view. Most rows to predict are spared a second
 * reading by this. */
static bool may_hold(const cursor *c, char mark)
{
    return !c->is_last || memchr(c->at, mark, (size_t)(c->end - c->at));
}

/* Whether a GeoJSON Feature starts at `at`. Faults are left for the row's reader, but a cut is noted in `c`.
 */
static bool is_feature(cursor *c, const char *at)
{
    cursor probe = *c;
    probe.at = at;
    bool has_type = false, has_geometry = false, is_closed = json_next(&probe) != '{';
    c->is_cut |= probe.at == c->end && !c->is_last;
    for (size_t position = 0; !is_closed && !(has_type && has_geometry); position++) {
        span key, value;
        if (json_read_member_start(&probe, position, &is_closed) != ERR_OK || is_closed ||
            json_read_key(&probe, &key) != ERR_OK)
            break;
        char first = json_next(&probe);
        if (json_read_value(&probe, &value) != ERR_OK)
            break;
        has_type |= span_equal(key, span_of("type")) && span_equal(value, span_of("Feature"));
        has_geometry |= span_equal(key, span_of("geometry")) && (first == '{' || first == 'n');
    }
    c->is_cut |= probe.is_cut;
    return has_type && has_geometry;
}

/* Moves from an object's brace to the array that holds its rows. Faults are left for the row's reader.
 * A row may have a list of "features" of its own, so that name counts only in GeoJSON. */
static bool find_rows_member(cursor *c, bool *has_features)
{
    bool is_collection = false;
    c->at++;
    for (bool is_closed = false; !is_closed;) {
        span key, value;
        if (json_read_key(c, &key) != ERR_OK)
            return false;
        if (json_next(c) == '[') {
            *has_features =
                span_equal(key, span_of("features")) && (is_collection || is_feature(c, c->at + 1));
            if (*has_features || span_equal(key, span_of("rows")))
                return true;
        }
        if (c->is_cut || json_read_value(c, &value) != ERR_OK ||
            json_read_comma(c, '}', &is_closed) != ERR_OK)
            return false;
        is_collection |= span_equal(key, span_of("type")) && span_equal(value, span_of("FeatureCollection"));
    }
    return false;
}

err_code json_read_opening(cursor *c, layout *out)
{
    cursor probe = *c;
    out->has_features = false;
    out->form = *c->at == '[' ? FORM_JSON_ARRAY : FORM_JSON_LINES;
    if (out->form == FORM_JSON_LINES && may_hold(c, '[') && find_rows_member(&probe, &out->has_features)) {
        out->form = FORM_JSON_WRAPPED;
        c->at = probe.at;
    }
    if (out->form != FORM_JSON_LINES)
        TRY(enter_array(c, out->form));
    if (!out->has_features && (out->form != FORM_JSON_LINES || may_hold(c, 'F')))
        out->has_features = is_feature(&probe, c->at);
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
