#include "table/read/layout.h"

#include <ctype.h>

#include "table/read/csv_footer.h"
#include "table/read/json_value.h"

/* A header such as "[id],[name]" is CSV. */
static bool looks_like_json(const cursor *c, const char *first)
{
    return *first == '{' || (*first == '[' && !isalpha((unsigned char)cursor_peek(c, first + 1)));
}

static err_code read_head(cursor *c, const csv_context *context, layout *out)
{
    const char *first = json_skip_space(c, c->at);
    if (first == c->end)
        return c->is_last ? err_set(c->err, ERR_INVALID, "The body has no rows. Send CSV, JSON or NDJSON.")
                          : cursor_cut(c);
    if (looks_like_json(c, first)) {
        c->at = first;
        return json_read_opening(c, out);
    }
    out->form = FORM_CSV;
    return csv_read_dialect(c, context, &out->csv);
}

static err_code detect(const source *text, const read_limits *limits, const csv_context *context,
                       buffer *scratch, arena *a, layout *out, err_info *err)
{
    for (size_t view_size = KIB(64);;) {
        span head;
        TRY(source_view(text, 0, view_size, scratch, &head, err));
        cursor c = cursor_over(head, head.size == text->size, limits, a, err);
        err_code rc = read_head(&c, context, out);
        if (c.is_cut) {
            TRY(cursor_widen(limits, &view_size, err));
            continue;
        }
        if (rc == ERR_NOMEM)
            return rc;
        if (cursor_check_text(&c, head.data) != ERR_OK || rc != ERR_OK)
            return source_locate(text, (size_t)(c.at - head.data), 0, err);
        out->first_row = (size_t)(c.at - head.data);
        return ERR_OK;
    }
}

err_code layout_detect(source *text, const read_limits *limits, const csv_context *context, arena *a,
                       layout *out, err_info *err)
{
    if (text->size == 0)
        return err_set(err, ERR_INVALID, "The body is empty, so it has no rows. Send CSV, JSON or NDJSON.");
    buffer scratch = {};
    err_code rc = detect(text, limits, context, &scratch, a, out, err);
    buffer_destroy(&scratch);
    if (rc != ERR_OK || out->form != FORM_CSV)
        return rc;
    return csv_drop_footer(text, out->first_row, &out->csv, limits, context->warnings, err);
}
