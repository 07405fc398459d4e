#include "table/read/block.h"

#include "table/read/csv.h"
#include "table/read/json_rows.h"

enum {
    BLOCK_BYTES = MIB(1),
    OVERHANG_BYTES = KIB(64), /* A view goes this far past the limit, to hold the last row. */
    LOOK_BACK_BYTES = 256,    /* And starts this far before a guess, to show what precedes a row. */
    MOST_GUESSES = 16,
    MOST_CELLS = 1 << 21, /* Sparse JSON can describe far more cells than it has bytes. */
};

typedef struct {
    const reading *reading;
    block *block;
    span view;
    size_t view_offset;
    cursor cursor;
    const char *first, *stop; /* The rows to read start in [first, stop). */
    csv_reader csv;
    json_reader json;
    const char *row_starts[BATCH_ROWS_MAX + 1]; /* Of the batch. */
} block_reader;

err_code reading_open(const read_request *request, const table_binding *binding, arena *a, reading *out,
                      err_info *err)
{
    out->request = request;
    out->layout = (layout){};
    out->plan = (field_plan){.binding = binding, .premises = &out->premises};
    out->has_warned_of_oddities = false;
    out->warnings = (warning_list){.arena = a};
    TRY(source_open(request, a, &out->text, err));
    csv_context context = {&request->options, binding, &out->warnings};
    TRY(layout_detect(&out->text, &request->limits, &context, a, &out->layout, err));
    return premises_open(request, &out->layout, a, &out->premises, err);
}

size_t reading_block_bytes(const reading *r)
{
    return r->request->block_bytes > 0 ? r->request->block_bytes : BLOCK_BYTES;
}

static size_t offset_of(const block_reader *r, const char *at)
{
    return r->view_offset + (size_t)(at - r->view.data);
}

static err_code blame(block_reader *r, const char *at, size_t batch_row, err_code rc)
{
    if (rc != ERR_NOMEM) {
        r->block->fault_offset = offset_of(r, at);
        r->block->fault_row = r->block->fields.rows + batch_row;
    }
    return rc;
}

static err_code read_csv_row(block_reader *r, size_t row, bool *is_skipped)
{
    csv_oddity oddity;
    TRY(csv_read_row(&r->csv, &r->cursor, row, &oddity));
    if (oddity != ODD_NONE)
        oddities_add(&r->block->oddities, oddity, offset_of(r, r->row_starts[row]));
    *is_skipped = oddity_is_skipped(oddity);
    return ERR_OK;
}

/* Fills the fields' cells with the next rows. A row that the view cuts short is left for another block. */
static err_code split_batch(block_reader *r, size_t *count)
{
    cursor *c = &r->cursor;
    field_set *fields = &r->block->fields;
    bool is_csv = r->reading->layout.form == FORM_CSV;
    if (!is_csv && c->at > r->first)
        fields_clear_cells(fields);

    err_code rc = ERR_OK;
    size_t row = 0;
    const char *batch_start = c->at;
    while (row < fields->batch_rows && c->at < r->stop) {
        bool is_skipped = false;
        r->row_starts[row] = c->at;
        rc = is_csv ? read_csv_row(r, row, &is_skipped) : json_read_row(&r->json, c, row);
        if (rc != ERR_OK)
            break;
        row += !is_skipped;
    }
    *count = row;
    if (rc != ERR_OK && c->is_cut) {
        r->stop = c->at = r->row_starts[row];
        c->is_cut = false;
        rc = ERR_OK;
    }
    if (rc == ERR_OK)
        r->row_starts[row] = c->at;

    /* Bytes that are not text explain any other fault, so they are named first. */
    if (cursor_check_text(c, batch_start) != ERR_OK) {
        while (row > 0 && r->row_starts[row] > c->at)
            row--;
        return blame(r, c->at, row, ERR_MALFORMED);
    }
    return rc == ERR_OK ? ERR_OK : blame(r, c->at, row, rc);
}

static err_code check_cell_sizes(block_reader *r, size_t count)
{
    const field_set *fields = &r->block->fields;
    size_t most = fields->limits->cell_bytes;
    if ((size_t)(r->row_starts[count] - r->row_starts[0]) <= most)
        return ERR_OK;
    for (size_t row = 0; row < count; row++) {
        for (size_t i = 0; i < fields->count; i++) {
            if (fields->items[i]->cells[row].size <= most)
                continue;
            refuse_long_cell(fields->limits, r->cursor.err);
            return blame(r, r->row_starts[row], row,
                         err_at_column(r->cursor.err, fields->items[i]->column.name));
        }
    }
    return ERR_OK;
}

/* How many rows the block will have if the rest are like the first `rows`, with some to spare. */
static size_t expected_rows(const block_reader *r, size_t rows)
{
    if (r->cursor.at >= r->stop)
        return rows;
    size_t expected = rows * (size_t)(r->stop - r->first) / (size_t)(r->cursor.at - r->first);
    return size_min(expected + expected / 8, MOST_CELLS / size_max(r->block->fields.count, 1));
}

static err_code read_batches(block_reader *r)
{
    field_set *fields = &r->block->fields;
    cursor *c = &r->cursor;
    while (c->at < r->stop) {
        size_t count, fault, field_count = fields->count;
        const char *batch_start = c->at;
        oddity_tally oddities = r->block->oddities;
        TRY(split_batch(r, &count));
        size_t rows = fields->rows + count;
        bool is_full = !fields->plan->binding && fields->rows > 0 && rows * fields->count > MOST_CELLS;
        if (count == 0 || is_full) {
            fields->count = field_count;
            if (count > 0) {
                c->at = batch_start;
                r->block->oddities = oddities;
            }
            break;
        }
        TRY(check_cell_sizes(r, count));
        err_code rc = fields_convert(fields, count, expected_rows(r, rows), &fault, c->err);
        if (rc != ERR_OK)
            return fault == NOT_FOUND ? rc : blame(r, r->row_starts[fault], fault, rc);
    }
    return ERR_OK;
}

static err_code read_rows(block_reader *r, const char *first, size_t limit, err_info *err)
{
    block *b = r->block;
    const layout *l = &r->reading->layout;
    const read_limits *limits = &r->reading->request->limits;
    r->first = first;
    r->stop = r->view.data + size_min(limit - r->view_offset, r->view.size);
    r->cursor = (cursor){.at = first,
                         .end = r->view.data + r->view.size,
                         .is_last = r->view_offset + r->view.size == r->reading->text.size,
                         .limits = limits,
                         .arena = b->arena,
                         .err = err};
    size_t batch_rows = size_min(r->view.size / 256 + 1, BATCH_ROWS_MAX);
    TRY(fields_init(&b->fields, &r->reading->plan, limits, batch_rows, b->arena, err));
    b->fields.row_starts = r->row_starts;
    b->fields.view = r->view.data;
    b->fields.view_offset = r->view_offset;
    r->json = (json_reader){.form = l->form, .has_features = l->has_features, .fields = &b->fields};
    if (l->form == FORM_CSV) {
        TRY(csv_reader_init(&r->csv, &l->csv, &b->fields, err));
        csv_skip_empty_lines(&r->cursor);
    }

    const char *first_row = r->first = r->cursor.at;
    b->oddities = (oddity_tally){};
    TRY(read_batches(r));
    if (b->fields.is_stale) {
        r->stop = r->cursor.at;
        r->cursor.at = first_row;
        b->oddities = (oddity_tally){};
        fields_rewind(&b->fields);
        fields_clear_cells(&b->fields);
        TRY(read_batches(r));
    }
    b->start = offset_of(r, first);
    b->end = offset_of(r, r->cursor.at);
    return ERR_OK;
}

static err_code open_view(block_reader *r, const reading *of, block *b, size_t offset, size_t size,
                          err_info *err)
{
    r->reading = of;
    r->block = b;
    r->view_offset = offset;
    b->fault_offset = NOT_FOUND;
    return source_view(&of->text, offset, size, b->scratch, &r->view, err);
}

err_code block_read(const reading *r, size_t start, size_t limit, block *b, err_info *err)
{
    block_reader reader;
    for (size_t view_size = limit - start + OVERHANG_BYTES;;) {
        TRY(open_view(&reader, r, b, start, view_size, err));
        TRY(read_rows(&reader, reader.view.data, limit, err));
        if (b->end > start || start == limit)
            return ERR_OK;
        if (cursor_widen(&r->request->limits, &view_size, err) != ERR_OK)
            return blame(&reader, reader.view.data, 0, err->code);
    }
}

bool block_guess(const reading *r, size_t from, size_t limit, block *b)
{
    block_reader reader;
    err_info ignored;
    size_t offset = from - size_min(from, LOOK_BACK_BYTES);
    if (open_view(&reader, r, b, offset, limit - offset + OVERHANG_BYTES, &ignored) != ERR_OK)
        return false;

    const char *floor = reader.view.data, *at = floor + (from - offset), *stop = floor + (limit - offset);
    for (size_t guesses = 0; guesses < MOST_GUESSES; guesses++, at++) {
        at = r->layout.form == FORM_CSV ? csv_guess_row(at, stop)
                                        : json_guess_row(r->layout.form, floor, at, stop);
        if (at == stop)
            return false;
        if (read_rows(&reader, at, limit, &ignored) == ERR_OK)
            return true;
        /* A wrong start shows at once. A later fault is most likely in the text itself. */
        if (b->fields.rows > 0 || ignored.code == ERR_NOMEM)
            return false;
    }
    return false;
}

err_code block_locate(const reading *r, const block *b, size_t rows_before, err_info *err)
{
    if (b->fault_offset == NOT_FOUND)
        return err->code;
    return source_locate(&r->text, b->fault_offset, rows_before + b->fault_row + 1, err);
}
