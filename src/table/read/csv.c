#include "table/read/csv.h"

#include "table/read/scan.h"

enum { WINDOW_BYTES = 64 };

/* The bytes that may end a cell, found a window at a time. The end of the view counts as one. */
typedef struct {
    const char *base;
    uint64_t stops;
} window;

static bool is_line_end(char c)
{
    return c == '\n' || c == '\r';
}

static inline window window_at(const char *base, const char *end, char delimiter)
{
    uint64_t stops = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < WINDOW_BYTES; i += SCAN_BYTES) {
        scan_bytes bytes = scan_load(base + i);
        stops |= scan_mask((bytes == (unsigned char)delimiter) | (bytes == '\n') | (bytes == '\r')) << i;
    }
    if (end - base < WINDOW_BYTES)
        stops |= UINT64_C(1) << (end - base);
    return (window){base, stops};
}

static err_code undouble_quotes(cursor *c, span *cell)
{
    char *plain = cursor_new_cell(c, cell->size);
    if (!plain)
        return err_nomem(c->err);
    size_t size = 0;
    for (size_t i = 0; i < cell->size; i += cell->data[i] == '"' ? 2 : 1)
        plain[size++] = cell->data[i];
    *cell = (span){plain, size};
    return ERR_OK;
}

static err_code refuse_open_quote(cursor *c, const char *opening)
{
    c->at = opening;
    if (c->is_last)
        return cursor_fail(c, opening, "A quote opens a cell and is never closed.");
    /* Doubled quotes can make a cell take twice its size. */
    if ((size_t)(c->end - opening - 1) / 2 > c->limits->cell_bytes)
        return refuse_long_cell(c->limits, c->err);
    return cursor_cut(c);
}

/* Leaves the cursor just after the closing quote. */
static err_code read_quoted(cursor *c, const char *opening, char delimiter, span *cell)
{
    bool has_quotes = false;
    const char *closing = opening + 1;
    for (;; closing += 2) {
        closing = memchr(closing, '"', (size_t)(c->end - closing));
        if (!closing)
            return refuse_open_quote(c, opening);
        if (cursor_peek(c, closing + 1) != '"')
            break;
        has_quotes = true;
    }
    c->at = closing + 1;
    if (c->at < c->end && *c->at != delimiter && !is_line_end(*c->at))
        return cursor_fail(c, opening,
                           "A quoted cell goes on after its closing quote. Write a quote inside a quoted "
                           "cell twice.");
    *cell = (span){opening + 1, (size_t)(closing - opening - 1)};
    return has_quotes ? undouble_quotes(c, cell) : ERR_OK;
}

void csv_skip_empty_lines(cursor *c)
{
    const char *at = c->at;
    while (at < c->end && is_line_end(*at))
        at++;
    c->at = at;
}

err_code csv_split_row(cursor *c, char delimiter, span *const *targets, size_t width, size_t row,
                       size_t *count)
{
    const char *start = c->at, *end = c->end, *stop;
    window w = window_at(start, end, delimiter);
    size_t cells = 0;
    do {
        span cell;
        if (*start == '"' && start < end) {
            span quoted = {0};
            TRY(read_quoted(c, start, delimiter, &quoted));
            cell = quoted;
            stop = c->at;
            if (stop - w.base >= WINDOW_BYTES)
                w = window_at(stop, end, delimiter);
            w.stops &= UINT64_MAX << (stop - w.base);
        } else {
            while (w.stops == 0)
                w = window_at(w.base + WINDOW_BYTES, end, delimiter);
            stop = w.base + scan_first(w.stops);
            cell = (span){start, (size_t)(stop - start)};
        }
        w.stops &= w.stops - 1;
        if (cells < width)
            targets[cells][row] = cell;
        cells++;
        start = stop + 1;
    } while (stop < end && *stop == delimiter);

    if (stop == end && !c->is_last)
        return cursor_cut(c);
    *count = cells;
    c->at = stop;
    csv_skip_empty_lines(c);
    return ERR_OK;
}

/* Where several names match one of a schema's, the one that is spelled exactly so has it. */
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
    if (has_exact)
        return ERR_OK;
    return err_column(err, name.data, "%zu columns of the header stand for '%s'. Keep one.", inexact,
                      name.data);
}

err_code csv_reader_init(csv_reader *r, const csv_dialect *dialect, field_set *fields, err_info *err)
{
    *r = (csv_reader){dialect, arena_array(fields->arena, dialect->width, sizeof(span *))};
    if (!r->targets)
        return err_nomem(err);
    for (size_t i = 0; i < dialect->width; i++) {
        field *f;
        TRY(fields_find(fields, dialect->names[i], &f, err));
        r->targets[i] = f ? f->cells : fields->ignored;
    }
    for (size_t i = 0; i < fields->count; i++) {
        if (fields->items[i]->mentions > 1)
            TRY(settle_rivals(r, fields->items[i], fields->ignored, err));
    }
    return ERR_OK;
}

err_code csv_read_row(const csv_reader *r, cursor *c, size_t row)
{
    const char *start = c->at;
    size_t count = 0, width = r->dialect->width;
    TRY(csv_split_row(c, r->dialect->delimiter, r->targets, width, row, &count));
    if (count == width)
        return ERR_OK;
    c->at = start;
    return err_set(c->err, ERR_MALFORMED, "The row has %zu %s, but the header has %zu. %s", count,
                   count == 1 ? "cell" : "cells", width,
                   count > width ? "Put quotes around a cell that holds the separator."
                                 : "Leave a cell empty, not out, where it has no value.");
}

const char *csv_guess_row(const char *from, const char *end)
{
    while (from < end && (!is_line_end(from[-1]) || is_line_end(*from)))
        from++;
    return from;
}
