/* Rows nearly always repeat their keys, order and spacing. So the bytes that led up to each value, such as
 * `, "age": `, are remembered, and one comparison then stands in for reading the key and looking it up. */
#include "table/read/json_rows.h"

#include "table/read/json_value.h"

struct member_lead {
    span text;    /* From the row's brace, or from the end of the value before. */
    field *field; /* NULL for a key that is ignored. */
};

static err_code remember_lead(json_reader *r, size_t position, member_lead lead, err_info *err)
{
    if (position == r->lead_capacity) {
        size_t capacity = size_max(16, 2 * position);
        member_lead *leads = arena_resize(r->fields->arena, r->leads, position, capacity, sizeof *leads);
        if (!leads)
            return err_nomem(err);
        r->leads = leads;
        r->lead_capacity = capacity;
    }
    r->leads[position] = lead;
    r->lead_count = size_max(r->lead_count, position + 1);
    return ERR_OK;
}

/* Reads up to the value at `position` in the object, or past the closing brace. */
static err_code read_lead(json_reader *r, cursor *c, size_t position, field **out, bool *is_closed)
{
    const char *start = c->at;
    if (position > 0) {
        TRY(json_read_comma(c, '}', is_closed));
    } else {
        c->at++;
        *is_closed = json_next(c) == '}';
        c->at += *is_closed;
    }
    if (*is_closed)
        return ERR_OK;
    if (position == c->limits->columns)
        return refuse_many_columns(c->limits, c->err);

    span key;
    TRY(json_read_key(c, &key));
    TRY(fields_find(r->fields, key, out, c->err));
    /* A lone row has no use for leads. */
    if (!r->has_read_row || position > r->lead_count)
        return ERR_OK;
    return remember_lead(r, position, (member_lead){{start, (size_t)(c->at - start)}, *out}, c->err);
}

static err_code read_other_value(const json_reader *r, cursor *c, const field *f, span *out)
{
    char first = json_next(c);
    if (f && r->fields->plan->binding && (first == '{' || first == '['))
        return err_column(c->err, f->column.name, "'%s' must be a single value, not an object or a list.",
                          f->column.name);
    return json_read_value(c, out);
}

static inline bool lead_matches(const member_lead *lead, const char *at, const char *end)
{
    return (size_t)(end - at) > lead->text.size && scan_equal(at, lead->text.data, lead->text.size);
}

static err_code read_object(json_reader *r, cursor *c, size_t row)
{
    const char *at = c->at, *end = c->end; /* Kept out of `c`, so that they stay in registers. */
    for (size_t position = 0;; position++) {
        field *f;
        if (position < r->lead_count && lead_matches(&r->leads[position], at, end)) {
            f = r->leads[position].field;
            at += r->leads[position].text.size;
        } else {
            field *found = NULL;
            bool is_closed;
            c->at = at;
            TRY(read_lead(r, c, position, &found, &is_closed));
            if (is_closed)
                return ERR_OK;
            f = found;
            at = c->at;
        }

        span *cell = f ? &f->cells[row] : r->fields->ignored;
        if (f && cell->data) {
            c->at = at;
            return err_column(c->err, f->column.name, "The row gives '%s' twice.", f->column.name);
        }
        size_t size = json_plain_number_size(at);
        if (size > 0 && size < (size_t)(end - at)) {
            *cell = (span){at, size};
            at += size;
        } else {
            c->at = at;
            TRY(read_other_value(r, c, f, cell));
            at = c->at;
        }
    }
}

err_code json_read_row(json_reader *r, cursor *c, size_t row)
{
    TRY(read_object(r, c, row));
    r->has_read_row = true;
    return json_read_separator(c, r->form);
}

/* Whether `mark` is the last byte before `*at` that is no white space. If so, `*at` moves onto it. */
static bool take_backwards(const char *floor, const char **at, char mark)
{
    const char *before = *at;
    while (before > floor && json_is_space(before[-1]))
        before--;
    if (before == floor || before[-1] != mark)
        return false;
    *at = before - 1;
    return true;
}

const char *json_guess_row(text_form form, const char *floor, const char *from, const char *end)
{
    for (; (from = memchr(from, '{', (size_t)(end - from))); from++) {
        const char *at = from;
        if ((form == FORM_JSON_LINES || take_backwards(floor, &at, ',')) && take_backwards(floor, &at, '}'))
            return from;
    }
    return end;
}
