#include "table/read/convert.h"

#include "table/read/cell.h"
#include "table/read/numeral.h"

typedef struct {
    const span *cells;
    size_t count;
    evidence *seen;
    size_t refused;
} batch;

/* For a cell off the fast way. Gives `is_parsed` back. */
static bool note_unusual(batch *b, size_t row, bool is_parsed)
{
    evidence_add(b->seen, b->cells[row]);
    if (!is_parsed)
        b->refused = size_min(b->refused, row);
    return is_parsed;
}

/* An id such as 0042 would not come back as it was sent. */
static bool parse_integer(span cell, bool is_id, int64_t *out)
{
    return cell_parse_integer(cell, out) && !(is_id && cell_classify(cell) == CELL_CODE);
}

static void convert_integers(batch *b, bool is_id, int64_t *out)
{
    const span *cells = b->cells;
    for (size_t i = 0, count = b->count; i < count; i++) {
        numeral n;
        if (cells[i].size > 0 && numeral_read(cells[i], &n) && !n.has_point)
            out[i] = (int64_t)n.digits * (1 - 2 * n.is_negative);
        else if (cells[i].size == 0 || !note_unusual(b, i, parse_integer(cells[i], is_id, &out[i])))
            out[i] = MISSING_INTEGER;
    }
}

static void convert_numbers(batch *b, double *out)
{
    const span *cells = b->cells;
    for (size_t i = 0, count = b->count; i < count; i++) {
        numeral n;
        if (cells[i].size > 0 && numeral_read(cells[i], &n))
            out[i] = numeral_value(&n);
        else if (cells[i].size == 0 || !note_unusual(b, i, number_parse_double(cells[i], &out[i])))
            out[i] = NAN;
    }
}

static void convert_booleans(batch *b, int8_t *out)
{
    for (size_t i = 0; i < b->count; i++) {
        if (b->cells[i].size > 0 && cell_parse_boolean(b->cells[i], &out[i]))
            continue;
        out[i] = MISSING_BOOLEAN;
        note_unusual(b, i, b->cells[i].size == 0);
    }
}

static void convert_datetimes(batch *b, int64_t *out)
{
    for (size_t i = 0; i < b->count; i++) {
        if (b->cells[i].size > 0 && cell_parse_datetime(b->cells[i], &out[i]))
            continue;
        out[i] = MISSING_INTEGER;
        note_unusual(b, i, b->cells[i].size == 0);
    }
}

/* Makes room for `size` more bytes in `rows` more rows, and for the rest of the capacity at that rate. */
static err_code reserve_bytes(arena *a, column *c, size_t rows, size_t size, err_info *err)
{
    size_t used = c->offsets[c->rows], needed = used + size + SCAN_BYTES;
    if (needed <= c->byte_capacity)
        return ERR_OK;
    size_t expected = (used + size) / (c->rows + rows) * c->capacity;
    size_t capacity = size_max(needed + needed / 2, size_min(expected + expected / 4, MIB(2)));
    char *bytes = arena_resize(a, c->bytes, c->byte_capacity, capacity, 1);
    if (!bytes)
        return err_nomem(err);
    c->bytes = bytes;
    c->byte_capacity = capacity;
    return ERR_OK;
}

static err_code convert_texts(arena *a, column *c, const span *cells, size_t count, err_info *err)
{
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += cells[i].size;
    TRY(reserve_bytes(a, c, count, size, err));

    char *bytes = c->bytes;
    size_t *offsets = c->offsets + c->rows, used = offsets[0];
    for (size_t i = 0; i < count; i++) {
        span cell = cells[i];
        for (size_t done = 0; done < cell.size; done += SCAN_BYTES)
            memcpy(bytes + used + done, cell.data + done, SCAN_BYTES);
        used += cell.size;
        offsets[i + 1] = used;
    }
    return ERR_OK;
}

err_code convert_reserve(arena *a, column *c, size_t rows, size_t expected_rows, err_info *err)
{
    bool is_text = c->type == COLUMN_TEXT;
    if (c->values && rows + is_text <= c->capacity)
        return ERR_OK;
    size_t capacity = size_max(size_max(rows, expected_rows) + is_text, c->capacity + c->capacity / 2);
    void *values = arena_resize(a, c->values, c->capacity, capacity, column_value_size(c->type));
    if (!values)
        return err_nomem(err);
    c->values = values;
    c->capacity = capacity;
    if (is_text)
        c->offsets[0] = 0;
    return ERR_OK;
}

err_code convert_cells(arena *a, column *c, const span *cells, size_t count, evidence *seen, size_t *refused,
                       err_info *err)
{
    batch b = {cells, count, seen, NOT_FOUND};
    switch (c->type) {
    case COLUMN_INTEGER:
        convert_integers(&b, c->is_id, c->integers + c->rows);
        break;
    case COLUMN_NUMBER:
        convert_numbers(&b, c->numbers + c->rows);
        break;
    case COLUMN_BOOLEAN:
        convert_booleans(&b, c->booleans + c->rows);
        break;
    case COLUMN_DATETIME:
        convert_datetimes(&b, c->integers + c->rows);
        break;
    default:
        TRY(convert_texts(a, c, cells, count, err));
    }
    c->rows += count;
    *refused = b.refused;
    return ERR_OK;
}

err_code convert_append(arena *a, column *c, const column *more, err_info *err)
{
    size_t rows = c->rows + more->rows;
    if (more->rows == 0)
        return ERR_OK;
    TRY(convert_reserve(a, c, rows, rows, err));
    if (c->type == COLUMN_TEXT) {
        size_t used = c->offsets[c->rows], size = more->offsets[more->rows];
        TRY(reserve_bytes(a, c, more->rows, size, err));
        memcpy(c->bytes + used, more->bytes, size);
        for (size_t i = 1; i <= more->rows; i++)
            c->offsets[c->rows + i] = used + more->offsets[i];
    } else {
        size_t size = column_value_size(c->type);
        memcpy((char *)c->values + c->rows * size, more->values, more->rows * size);
    }
    c->rows = rows;
    return ERR_OK;
}

const char *convert_expectation(column_type type)
{
    switch (type) {
    case COLUMN_INTEGER:
        return "a plain whole number";
    case COLUMN_NUMBER:
        return "a number";
    case COLUMN_BOOLEAN:
        return "true or false";
    case COLUMN_DATETIME:
        return "a date such as 2024-03-25 or 2024-03-25T14:30:00Z";
    default:
        return "text";
    }
}
