#include "table/read/csv.h"

/* Where several names match one of a schema's, the one that is spelled exactly so has it. An append has no
 * `ignored` cells, since it must not drop the others. */
static err_code settle_rivals(csv_reader *r, const field *f, span *ignored, err_info *err)
{
    span name = span_of(f->column.name);
    size_t inexact = 0;
    bool has_exact = false;
    for (size_t i = 0; i < r->dialect->width; i++) {
        if (r->targets[i] != f->cells)
            continue;
        if (span_equal(r->dialect->names[i], name)) {
            has_exact = true;
        } else {
            r->targets[i] = ignored;
            inexact++;
        }
    }
    if (has_exact && ignored)
        return ERR_OK;
    return err_column(err, name.data, "%zu columns of the header stand for '%s'. Keep one.",
                      inexact + has_exact, name.data);
}

err_code csv_reader_init(csv_reader *r, const csv_dialect *dialect, field_set *fields, err_info *err)
{
    *r = (csv_reader){.dialect = dialect,
                      .targets = arena_array(fields->arena, dialect->width, sizeof(span *))};
    if (!r->targets)
        return err_nomem(err);
    r->keeps_empty_rows = fields->plan->binding && dialect->width > 1;
    for (size_t i = 0; i < dialect->width; i++) {
        field *f;
        TRY(fields_find(fields, dialect->names[i], &f, err));
        r->targets[i] = f ? f->cells : fields->ignored;
        if (f && f->column.optional) /* As an id is. */
            r->keeps_empty_rows = false;
    }
    for (size_t i = 0; i < fields->count; i++) {
        if (fields->items[i]->mentions > 1)
            TRY(settle_rivals(r, fields->items[i], fields->ignored, err));
    }
    return ERR_OK;
}

static bool repeats_header(const csv_dialect *d, const csv_line *line)
{
    if (!d->header || line->count < d->width)
        return false;
    for (size_t i = 0; i < d->width; i++) {
        if (!span_equal(line->cells[i], d->header[i]))
            return false;
    }
    return true;
}

/* Whether the cells that a row lacks can only be its last ones: had an earlier one been left out, the row's
 * final value would belong to one of the later columns, and it looks like none of them. */
static bool lacks_only_its_end(const csv_dialect *d, const csv_line *line)
{
    cell_look look = look_of_cell(line->cells[line->count - 1]);
    if (line->count == 1 || look == LOOK_BLANK || look != d->looks[line->count - 1])
        return false;
    for (size_t i = line->count; i < d->width; i++) {
        if (d->looks[i] == look)
            return false;
    }
    return true;
}

static err_code refuse_width(const csv_dialect *d, const csv_line *line, cursor *c)
{
    bool is_long = line->count > d->width;
    c->at = line->text.data;
    err_set(c->err, ERR_MALFORMED,
            "The row has %zu %s, but the %s has %zu. %s If the file is misread, set 'delimiter' or 'skip'.",
            line->count, line->count == 1 ? "cell" : "cells", d->header ? "header" : "first row", d->width,
            is_long ? "Put quotes around a cell that holds the separator."
                    : "Leave a cell empty, not out, where it has no value.");
    return is_long ? ERR_MALFORMED : err_at_column(c->err, d->names[line->count].data);
}

/* A row of another width than the header's is kept only where no value can be in the wrong column. */
static err_code fit_width(const csv_reader *r, const csv_line *line, cursor *c, size_t row, csv_oddity *out)
{
    const csv_dialect *d = r->dialect;
    if (line->count > d->width) {
        *out = ODD_TRAILING_SEPARATOR;
        return line->extent > d->width ? refuse_width(d, line, c) : ERR_OK;
    }
    bool may_be_broken_off = line->text.data + line->text.size == c->end;
    if (may_be_broken_off || !lacks_only_its_end(d, line))
        return refuse_width(d, line, c);
    for (size_t i = line->count; i < d->width; i++)
        r->targets[i][row] = (span){line->text.data + line->text.size, 0};
    *out = ODD_SHORT;
    return ERR_OK;
}

static err_code inspect_row(const csv_reader *r, cursor *c, size_t row, csv_oddity *out)
{
    const csv_dialect *d = r->dialect;
    csv_line line = {};
    TRY(csv_split_line(c, d->delimiter, &line));
    bool is_lone_missing_value = d->width == 1 && span_equal(line.text, span_of("\"\""));
    if (line.filled == 0 && !is_lone_missing_value)
        *out = r->keeps_empty_rows && line.count >= d->width ? ODD_NONE : ODD_EMPTY;
    else if (repeats_header(d, &line))
        *out = ODD_HEADER;
    else if (line_is_comment(&line) && line.count < d->width)
        *out = ODD_COMMENT;
    else if (line_is_labelled_total(&line) && line.filled < d->width)
        *out = ODD_SUBTOTAL;
    else if (line.count != d->width)
        return fit_width(r, &line, c, row, out);
    else if (line_is_labelled_total(&line))
        *out = ODD_NAMED_TOTAL;
    return ERR_OK;
}

/* Whether anything but padding, quotes and separators comes before the line ends. */
static bool has_value(const char *at, const char *end, char delimiter)
{
    while (at < end && (*at == delimiter || *at == '"' || *at == ' ' || *at == '\t'))
        at++;
    return at < end && !csv_is_line_end(*at);
}

/* Whether a row's text has several lines that would each be a whole row if quotes meant nothing. */
static bool holds_other_rows(const csv_dialect *d, const char *at, const char *end)
{
    while (end > at && csv_is_line_end(end[-1]))
        end--;
    size_t size = (size_t)(end - at), whole_rows = 0;
    if (d->width == 1 || (!memchr(at, '\n', size) && !memchr(at, '\r', size)))
        return false;
    for (size_t cells = 1; at <= end; at++) {
        if (at == end || csv_is_line_end(*at)) {
            whole_rows += cells == d->width;
            cells = 1;
        } else {
            cells += *at == d->delimiter;
        }
    }
    return whole_rows > 1;
}

err_code csv_read_row(const csv_reader *r, cursor *c, size_t row, csv_oddity *out)
{
    const csv_dialect *d = r->dialect;
    const char *start = c->at;
    csv_shape shape;
    TRY(csv_split_row(c, d->delimiter, r->targets, d->width, row, &shape));
    bool may_be_odd = shape.count < d->width || shape.overflows || is_total_label(shape.first) ||
                      (shape.first.size == 0 && !has_value(start, c->at, d->delimiter)) ||
                      (d->header && span_equal(shape.first, d->header[0]));
    *out = shape.has_quotes && holds_other_rows(d, start, c->at) ? ODD_QUOTED_ROWS : ODD_NONE;
    if (!may_be_odd) {
        if (*out == ODD_NONE && shape.count > d->width)
            *out = ODD_TRAILING_SEPARATOR;
        return ERR_OK;
    }
    c->at = start;
    return inspect_row(r, c, row, out);
}
