#include "table/read/convert.h"

#include "base/text.h"
#include "table/read/cell.h"
#include "table/read/numeral.h"

typedef struct {
    const span *cells;
    size_t count;
    conversion by;
    size_t refused;
} batch;

static void learn(batch *b, size_t row)
{
    if (b->by.is_inferring)
        evidence_add(b->by.seen, b->cells[row]);
}

/* For a cell that has no value in the column's type. */
static void pass_over(batch *b, size_t row)
{
    if (cell_is_missing(text_trim(b->cells[row])))
        return;
    learn(b, row);
    b->refused = size_min(b->refused, row);
}

/* For a cell off the fast way. */
static bool read_amount(batch *b, size_t row, amount *out)
{
    span cell = b->cells[row];
    if (cell.size == 0)
        return false;
    const evidence *seen = b->by.seen;
    char decimal = (char)(evidence_is_bare(seen, cell) ? '.' : b->by.how.decimal);
    cell = text_trim(cell);
    bool fits = amount_read(cell, decimal, out);
    if (!fits && !amount_read(cell, other_decimal(decimal), out)) {
        pass_over(b, row);
        return false;
    }
    bool is_familiar = fits && evidence_proven_decimal(seen) == decimal && !out->is_code && !out->is_long &&
                       !(out->unit & ~seen->units) && (b->by.how.type == COLUMN_NUMBER || !out->is_decimal);
    if (!is_familiar)
        learn(b, row);
    return true;
}

static int64_t read_unusual_integer(batch *b, size_t row, bool is_id)
{
    amount a;
    if (!read_amount(b, row, &a))
        return MISSING_INTEGER;
    /* An id such as 0042 would not come back as it was sent. */
    if (a.is_whole && !(is_id && a.is_code))
        return a.integer;
    pass_over(b, row);
    return MISSING_INTEGER;
}

static double read_unusual_number(batch *b, size_t row)
{
    amount a;
    return read_amount(b, row, &a) ? a.number : NAN;
}

static void convert_integers(batch *b, bool is_id, int64_t *out)
{
    const span *cells = b->cells;
    for (size_t i = 0, count = b->count; i < count; i++) {
        numeral n;
        if (cells[i].size > 0 && numeral_read(cells[i], '.', &n) && !n.has_point)
            out[i] = (int64_t)n.digits * (1 - 2 * n.is_negative);
        else
            out[i] = read_unusual_integer(b, i, is_id);
    }
}

static void convert_numbers(batch *b, double *out)
{
    const span *cells = b->cells;
    char decimal = b->by.how.decimal;
    for (size_t i = 0, count = b->count; i < count; i++) {
        numeral n;
        if (cells[i].size > 0 && numeral_read(cells[i], decimal, &n))
            out[i] = numeral_value(&n);
        else
            out[i] = read_unusual_number(b, i);
    }
}

/* Makes up for what the fast way does not record, for as long as the decimal mark is in doubt. All numerals
 * whose mark might separate thousands teach the same, so the first of a batch stands for them. */
static void learn_decimal(batch *b)
{
    const evidence *seen = b->by.seen;
    bool has_met_either = false, is_proven = evidence_proven_decimal(seen) != 0;
    for (size_t i = 0; i < b->count && !is_proven; i++) {
        span cell = b->cells[i];
        numeral n;
        if (cell.size == 0 || evidence_is_bare(seen, cell) || !numeral_read(cell, b->by.how.decimal, &n))
            continue;
        bool is_either = n.fraction == 3 && n.whole <= 3 && n.digits >= 1000;
        if (!n.has_point || (is_either && has_met_either))
            continue;
        learn(b, i);
        has_met_either = true;
        is_proven = !is_either;
    }
}

/* The fast way does not record these either. They matter only where a decimal comma is presumed. */
static void learn_tens(batch *b)
{
    evidence *seen = b->by.seen;
    if (!b->by.is_inferring || seen->premises.likely_decimal != ',' || evidence_proven_decimal(seen))
        return;
    for (size_t i = 0; i < b->count && !(seen->saw & SAW_TENS); i++)
        seen->saw |= evidence_is_tens(b->cells[i]) ? SAW_TENS : 0;
}

static void convert_booleans(batch *b, int8_t *out)
{
    for (size_t i = 0; i < b->count; i++) {
        span cell = b->cells[i];
        if (cell.size > 0 &&
            (cell_parse_boolean(cell, &out[i]) || cell_parse_boolean(text_trim(cell), &out[i])))
            continue;
        out[i] = MISSING_BOOLEAN;
        pass_over(b, i);
    }
}

static int64_t instant_in_order(const date_readings *date, date_order order)
{
    if (order == ORDER_MDY)
        return date->has_mdy ? date->mdy : MISSING_INTEGER;
    if (order == ORDER_DMY || !date->has_mdy)
        return date->has_dmy ? date->dmy : MISSING_INTEGER;
    return !date->has_dmy || date->dmy == date->mdy ? date->mdy : MISSING_INTEGER;
}

static void convert_datetimes(batch *b, int64_t *out)
{
    evidence *seen = b->by.seen;
    for (size_t i = 0; i < b->count; i++) {
        out[i] = MISSING_INTEGER;
        if (b->cells[i].size == 0)
            continue;
        date_readings date = evidence_read_date(seen, text_trim(b->cells[i]));
        out[i] = instant_in_order(&date, b->by.how.date_order);
        if (out[i] == MISSING_INTEGER)
            pass_over(b, i);
        else if ((seen->ruled_out | AS_DATE) == AS_ANYTHING)
            evidence_add_date(seen, &date);
        else
            learn(b, i);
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

err_code convert_cells(arena *a, column *c, const span *cells, size_t count, conversion by, size_t *refused,
                       err_info *err)
{
    batch b = {cells, count, by, NOT_FOUND};
    switch (c->type) {
    case COLUMN_INTEGER:
        convert_integers(&b, c->is_id, c->integers + c->rows);
        learn_tens(&b);
        break;
    case COLUMN_NUMBER:
        convert_numbers(&b, c->numbers + c->rows);
        learn_tens(&b);
        if (by.is_inferring)
            learn_decimal(&b);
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

/* To end the sentence "It must be ...". */
static const char *expectation(column_type type)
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

err_code convert_refusal(const column *c, span cell, err_info *err)
{
    date_readings date = date_read(text_trim(cell));
    if (c->type != COLUMN_DATETIME || !(date.has_dmy || date.has_mdy))
        return err_column(err, c->name, "'%s' must be %s, not '%.*s'.", c->name, expectation(c->type),
                          QUOTED(cell));
    const char *fault =
        date.has_dmy && date.has_mdy ? "could be day first or month first" : "is not in the column's order";
    return err_column(err, c->name, "In '%s', '%.*s' %s. Send date_order=dmy or date_order=mdy.", c->name,
                      QUOTED(cell), fault);
}
