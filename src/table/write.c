/* Rows are printed through a list of fields that is worked out once a call and lives on the stack, so that a
 * cell costs one check for room, one fixed-size copy of its key and the spelling of its value. */
#include "table/write.h"

#include "base/mem.h"
#include "base/text.h"
#include "table/read/scan.h"

enum { SHORT_KEY = 32, FIELDS_ON_STACK = 32, CELL_ROOM = SHORT_KEY + NUMBER_TEXT_MAX + 8 };

typedef struct {
    const column *column;
    size_t key_size; /* 0 if the name is too long or needs escapes. */
    char key[SHORT_KEY];
} field;

/* JSON. */

static size_t put_literal(const char *literal, char *out)
{
    size_t size = strlen(literal);
    memcpy(out, literal, size + 1);
    return size;
}

/* Spells a cell that is neither text nor nested, and gives 0 where it is missing or not finite. */
static inline size_t put_scalar(const column *c, size_t row, char *out)
{
    switch (c->type) {
    case COLUMN_INTEGER:
        return c->integers[row] == MISSING_INTEGER ? 0 : number_format_integer(c->integers[row], out);
    case COLUMN_NUMBER:
        return isfinite(c->numbers[row]) ? number_format_double(c->numbers[row], out) : 0;
    case COLUMN_FLOAT:
        return isfinite(c->floats[row]) ? number_format_float(c->floats[row], out) : 0;
    case COLUMN_BOOLEAN:
        return c->booleans[row] == MISSING_BOOLEAN ? 0
                                                   : put_literal(c->booleans[row] ? "true" : "false", out);
    default:
        return column_spell(c, row, out).size;
    }
}

static inline bool is_scalar(column_type type)
{
    return type != COLUMN_TEXT && type != COLUMN_JSON && type != COLUMN_LIST && type != COLUMN_STRUCT;
}

static inline size_t put_json_scalar(const column *c, size_t row, char *out)
{
    size_t quotes = c->is_id || c->type == COLUMN_DATETIME;
    out[0] = '"';
    size_t size = put_scalar(c, row, out + quotes);
    if (size == 0)
        return put_literal("null", out);
    out[quotes + size] = '"';
    return size + 2 * quotes;
}

static void write_members(column *const *columns, size_t count, size_t row, buffer *out)
{
    size_t start = out->size;
    for (size_t i = 0; i < count; i++) {
        if (columns[i]->optional && column_is_missing(columns[i], row))
            continue;
        if (out->size > start)
            buffer_append_char(out, ',');
        text_append_json(span_of(columns[i]->name), out);
        buffer_append_char(out, ':');
        column_write_json(columns[i], row, out);
    }
}

static void write_list(const column *c, size_t row, buffer *out)
{
    buffer_append_char(out, '[');
    for (size_t item = c->offsets[row]; item < c->offsets[row + 1]; item++) {
        if (item > c->offsets[row])
            buffer_append_char(out, ',');
        column_write_json(c->children[0], item, out);
    }
    buffer_append_char(out, ']');
}

/* JSON has line breaks only between tokens, where spaces do as well and keep an NDJSON row on its line. */
static void write_document(span document, buffer *out)
{
    size_t start = out->size;
    buffer_append(out, document.data, document.size);
    for (size_t at = start; at < out->size; at++)
        if (out->data[at] == '\n' || out->data[at] == '\r')
            out->data[at] = ' ';
}

void column_write_json(const column *c, size_t row, buffer *out)
{
    if (is_scalar(c->type)) {
        char *end = buffer_reserve(out, CELL_ROOM);
        out->size += end ? put_json_scalar(c, row, end) : 0;
    } else if (c->type == COLUMN_LIST) {
        write_list(c, row, out);
    } else if (c->type == COLUMN_STRUCT) {
        buffer_append_char(out, '{');
        write_members(c->children, c->child_count, row, out);
        buffer_append_char(out, '}');
    } else if (column_text(c, row).size == 0) {
        buffer_append_string(out, "null");
    } else if (c->type == COLUMN_JSON) {
        write_document(column_text(c, row), out);
    } else {
        text_append_json(column_text(c, row), out);
    }
}

static void prepare_field(const column *c, field *f)
{
    *f = (field){.column = c, .key = "\""};
    size_t size = 1;
    for (const char *at = c->name; *at; at++) {
        if (size + 2 == SHORT_KEY || (unsigned char)*at < ' ' || *at == '"' || *at == '\\')
            return;
        f->key[size++] = *at;
    }
    f->key[size++] = '"';
    f->key[size++] = ':';
    f->key_size = size;
}

/* Each member goes after a `separator`: the opening brace, then commas. */
static inline void write_object(const field *fields, size_t count, size_t row, buffer *out)
{
    char separator = '{';
    for (const field *f = fields; f < fields + count; f++) {
        const column *c = f->column;
        if (c->optional && column_is_missing(c, row))
            continue;
        char *end = buffer_reserve(out, CELL_ROOM);
        if (!end)
            return;
        end[0] = separator;
        separator = ',';
        memcpy(end + 1, f->key, SHORT_KEY);
        size_t size = 1 + f->key_size;
        if (f->key_size > 0 && is_scalar(c->type)) {
            out->size += size + put_json_scalar(c, row, end + size);
            continue;
        }
        out->size += size;
        if (f->key_size == 0) {
            text_append_json(span_of(c->name), out);
            buffer_append_char(out, ':');
        }
        column_write_json(c, row, out);
    }
    if (separator == '{')
        buffer_append_char(out, '{');
    buffer_append_char(out, '}');
}

static void write_json_rows(const table *t, size_t first, size_t count, bool as_lines, buffer *out)
{
    field few[FIELDS_ON_STACK];
    field *fields = t->column_count <= COUNT_OF(few) ? few : mem_array(t->column_count, sizeof *fields);
    if (!fields) {
        out->failed = true;
        return;
    }
    for (size_t i = 0; i < t->column_count; i++)
        prepare_field(t->columns[i], &fields[i]);
    for (size_t i = 0; i < count; i++) {
        write_object(fields, t->column_count, first + i, out);
        if (as_lines || i + 1 < count)
            buffer_append_char(out, as_lines ? '\n' : ',');
    }
    if (fields != few)
        mem_free(fields);
}

/* CSV. */

static bool is_formula(span text)
{
    size_t at = 0;
    while (at < text.size && text.data[at] == ' ')
        at++;
    if (at == text.size)
        return false;
    char first = text.data[at];
    return first == '=' || first == '+' || first == '-' || first == '@' || first == '\t' || first == '\r';
}

/* Readers drop the spaces around a cell that has no quotes. */
static bool is_padded(const char *cell, size_t size)
{
    return size > 0 && (cell[0] == ' ' || cell[0] == '\t' || cell[size - 1] == ' ' || cell[size - 1] == '\t');
}

/* The quotes that `cell` needs: none, or a pair and one more for each that it holds. Loads run past it. */
static size_t quotes_needed(span cell)
{
    uint64_t specials = 0;
    size_t inner = 0;
    for (size_t at = 0; at < cell.size; at += SCAN_BYTES) {
        scan_bytes bytes = scan_load(cell.data + at);
        uint64_t within = (UINT64_C(1) << size_min(cell.size - at, SCAN_BYTES)) - 1;
        specials |= scan_mask((bytes == '"') | (bytes == ',') | (bytes == '\n') | (bytes == '\r')) & within;
        for (uint64_t quotes = scan_mask(bytes == '"') & within; quotes; quotes &= quotes - 1)
            inner++;
    }
    return specials || is_padded(cell.data, cell.size) ? 2 + inner : 0;
}

/* Quotes the cell that runs from `start` to the end of `out`, if it needs it. */
static void quote_cell(size_t start, buffer *out)
{
    size_t end = out->size;
    size_t added =
        buffer_reserve(out, SCAN_BYTES) ? quotes_needed((span){out->data + start, end - start}) : 0;
    if (added == 0 || !buffer_reserve(out, added))
        return;
    out->size += added;
    char *to = out->data + out->size;
    *--to = '"';
    while (end > start) {
        *--to = out->data[--end];
        if (*to == '"')
            *--to = '"';
    }
    *--to = '"';
}

static void write_csv_text(span text, bool raw, buffer *out)
{
    size_t start = out->size;
    if (!raw && is_formula(text))
        buffer_append_char(out, '\'');
    buffer_append(out, text.data, text.size);
    quote_cell(start, out);
}

static void write_csv_cell(const column *c, size_t row, bool raw, buffer *out)
{
    if (c->type == COLUMN_TEXT) {
        write_csv_text(column_text(c, row), raw, out);
    } else if (c->type != COLUMN_JSON || !column_is_missing(c, row)) {
        size_t start = out->size;
        column_write_json(c, row, out);
        quote_cell(start, out);
    }
}

/* Readers skip empty lines, so a lone empty cell is written in quotes. */
static void end_csv_line(size_t start, buffer *out)
{
    if (out->size == start)
        buffer_append_string(out, "\"\"");
    buffer_append_string(out, "\r\n");
}

/* Each cell is followed by a comma, of which the last is taken back. */
static void write_csv_rows(const table *t, size_t first, size_t count, bool raw, buffer *out)
{
    for (size_t row = first; row < first + count; row++) {
        size_t start = out->size;
        for (column *const *c = t->columns; c < t->columns + t->column_count; c++) {
            bool is_spelled_in_place = is_scalar((*c)->type);
            if (!is_spelled_in_place)
                write_csv_cell(*c, row, raw, out);
            char *end = buffer_reserve(out, CELL_ROOM);
            if (!end)
                return;
            size_t size = is_spelled_in_place ? put_scalar(*c, row, end) : 0;
            end[size] = ',';
            out->size += size + 1;
        }
        out->size -= out->size > start;
        end_csv_line(start, out);
    }
}

void table_write_header(const table *t, write_options options, buffer *out)
{
    if (options.format != FORMAT_CSV)
        return;
    size_t start = out->size;
    for (size_t i = 0; i < t->column_count; i++) {
        if (i > 0)
            buffer_append_char(out, ',');
        write_csv_text(span_of(t->columns[i]->name), options.raw, out);
    }
    end_csv_line(start, out);
}

void table_write_rows(const table *t, size_t first, size_t count, write_options options, buffer *out)
{
    if (options.format == FORMAT_CSV)
        write_csv_rows(t, first, count, options.raw, out);
    else
        write_json_rows(t, first, count, options.format == FORMAT_NDJSON, out);
}

void table_write_members(const table *t, size_t row, buffer *out)
{
    write_members(t->columns, t->column_count, row, out);
}
