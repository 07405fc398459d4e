#include "table/read/csv_split.h"

#include "table/read/scan.h"

enum { WINDOW_BYTES = 64 };

/* The bytes that may end a cell, found a window at a time. The end of the view counts as one. */
typedef struct {
    const char *base;
    uint64_t stops;
} window;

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

static inline bool is_padding(char c, char delimiter)
{
    return c == ' ' || (c == '\t' && delimiter != '\t');
}

static inline const char *skip_padding(const char *at, const char *end, char delimiter)
{
    while (at < end && is_padding(*at, delimiter))
        at++;
    return at;
}

static inline span unpadded(const char *start, const char *stop, char delimiter)
{
    while (stop > start && is_padding(stop[-1], delimiter))
        stop--;
    return (span){start, (size_t)(stop - start)};
}

static bool ends_cell(const cursor *c, const char *at, char delimiter)
{
    return at == c->end || *at == delimiter || csv_is_line_end(*at);
}

/* Reads on where text follows a closing quote, as in `"Big" box` or `"12" tray"`. Across lines that is
 * refused, since the opening quote may be a stray one that has swallowed rows. */
static err_code read_misquoted(cursor *c, const char *opening, char delimiter, span *cell)
{
    size_t quoted = (size_t)(c->at - opening);
    if (memchr(opening, '\n', quoted) || memchr(opening, '\r', quoted))
        return cursor_fail(c, opening,
                           "A quoted cell goes on after its closing quote. Write a quote inside a quoted "
                           "cell twice.");
    while (!ends_cell(c, c->at, delimiter))
        c->at++;
    *cell = unpadded(opening, c->at, delimiter);
    if (cell->data[cell->size - 1] == '"')
        *cell = (span){opening + 1, cell->size - 2};
    return ERR_OK;
}

/* Leaves the cursor at the delimiter or the line end after the cell. */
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
    if (!ends_cell(c, c->at, delimiter)) {
        c->at = skip_padding(c->at, c->end, delimiter);
        if (!ends_cell(c, c->at, delimiter))
            return read_misquoted(c, opening, delimiter, cell);
    }
    *cell = (span){opening + 1, (size_t)(closing - opening - 1)};
    return has_quotes ? undouble_quotes(c, cell) : ERR_OK;
}

void csv_skip_empty_lines(cursor *c)
{
    const char *at = c->at;
    while (at < c->end && csv_is_line_end(*at))
        at++;
    c->at = at;
}

/* Drops the stops before `at`. */
static inline window window_from(window w, const char *at, const char *end, char delimiter)
{
    if (at - w.base >= WINDOW_BYTES)
        return window_at(at, end, delimiter);
    return (window){w.base, w.stops & (UINT64_MAX << (at - w.base))};
}

err_code csv_split_row(cursor *c, char delimiter, span *const *targets, size_t width, size_t row,
                       csv_shape *out)
{
    const char *start = c->at, *end = c->end, *stop;
    window w = window_at(start, end, delimiter);
    size_t cells = 0;
    out->overflows = out->has_quotes = false;
    do {
        span cell;
        bool is_quoted = false;
        /* One comparison lets the usual cell pass: padding and the quote sort before digits and letters. */
        if (__builtin_expect((unsigned char)*start <= '"', 0)) {
            start = skip_padding(start, end, delimiter);
            w = window_from(w, start, end, delimiter);
            is_quoted = start < end && *start == '"';
        }
        if (is_quoted) {
            span quoted = {};
            TRY(read_quoted(c, start, delimiter, &quoted));
            cell = quoted;
            out->has_quotes = true;
            stop = c->at;
            w = window_from(w, stop, end, delimiter);
        } else {
            while (w.stops == 0)
                w = window_at(w.base + WINDOW_BYTES, end, delimiter);
            stop = w.base + scan_first(w.stops);
            cell = (span){start, (size_t)(stop - start)};
            if (__builtin_expect(cell.size > 0 && (unsigned char)stop[-1] <= ' ', 0))
                cell = unpadded(start, stop, delimiter);
        }
        w.stops &= w.stops - 1;
        if (cells == 0)
            out->first = cell;
        if (cells < width)
            targets[cells][row] = cell;
        else
            out->overflows |= cell.size > 0;
        cells++;
        start = stop + 1;
    } while (stop < end && *stop == delimiter);

    if (stop == end && !c->is_last)
        return cursor_cut(c);
    bool ends_in_spaces = delimiter == ' ' && cells > 1 && stop[-1] == ' ';
    out->count = cells - ends_in_spaces;
    c->at = stop;
    csv_skip_empty_lines(c);
    return ERR_OK;
}

err_code csv_split_line(cursor *c, char delimiter, csv_line *out)
{
    const char *start = c->at;
    csv_shape shape = {};
    TRY(csv_split_row(c, delimiter, nullptr, 0, 0, &shape));
    c->at = start;
    /* A trailing separator adds a cell, but no column. */
    if (shape.count > c->limits->columns + 1) {
        refuse_many_columns(c->limits, c->err);
        return ERR_TOO_LARGE;
    }

    span *cells = arena_array(c->arena, shape.count, sizeof *cells);
    span **targets = arena_array(c->arena, shape.count, sizeof(span *));
    if (!cells || !targets)
        return err_nomem(c->err);
    for (size_t i = 0; i < shape.count; i++)
        targets[i] = &cells[i];
    TRY(csv_split_row(c, delimiter, targets, shape.count, 0, &shape));

    *out = (csv_line){.text = {start, (size_t)(c->at - start)}, .cells = cells, .count = shape.count};
    while (out->text.size > 0 && csv_is_line_end(start[out->text.size - 1]))
        out->text.size--;
    for (size_t i = 0; i < shape.count; i++) {
        if (cells[i].size > 0) {
            out->filled++;
            out->extent = i + 1;
        }
    }
    return ERR_OK;
}

const char *csv_guess_row(const char *from, const char *end)
{
    while (from < end && (!csv_is_line_end(from[-1]) || csv_is_line_end(*from)))
        from++;
    return from;
}
