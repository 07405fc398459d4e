#include "table/table.h"

#include "base/instant.h"
#include "base/text.h"

static bool has_offsets(column_type type)
{
    return type == COLUMN_TEXT || type == COLUMN_JSON || type == COLUMN_LIST;
}

const char *column_type_name(column_type type)
{
    static const char *const names[] = {
        [COLUMN_INTEGER] = "integer", [COLUMN_NUMBER] = "number",     [COLUMN_BOOLEAN] = "boolean",
        [COLUMN_TEXT] = "text",       [COLUMN_DATETIME] = "datetime", [COLUMN_FLOAT] = "number",
        [COLUMN_JSON] = "json",       [COLUMN_LIST] = "list",         [COLUMN_STRUCT] = "struct",
    };
    return names[type];
}

size_t column_value_size(column_type type)
{
    switch (type) {
    case COLUMN_STRUCT:
        return 0;
    case COLUMN_BOOLEAN:
        return sizeof(int8_t);
    case COLUMN_FLOAT:
        return sizeof(float);
    default:
        return sizeof(int64_t);
    }
}

/* Building. */

table *table_new(arena *a, size_t rows)
{
    table *t = arena_array(a, 1, sizeof *t);
    if (t)
        *t = (table){.arena = a, .rows = rows};
    return t;
}

column *column_new(arena *a, const char *name, column_type type, size_t rows)
{
    bool pushed = has_offsets(type);
    size_t capacity = pushed ? 1 : rows;
    column *c = arena_array(a, 1, sizeof *c);
    char *copy = name ? arena_string(a, span_of(name)) : arena_fail(a);
    void *values = arena_array(a, capacity, column_value_size(type));
    if (!c || !copy || !values)
        return nullptr;
    *c = (column){
        .name = copy, .type = type, .rows = pushed ? 0 : rows, .values = values, .capacity = capacity};
    if (pushed) {
        c->offsets[0] = 0;
        c->bytes = copy; /* Any address will do until there is text, but it must not be null. */
    }
    return c;
}

/* The list has room for 8 columns, and then for the next power of two. */
static column *append_column(arena *a, column ***list, size_t *count, column *c)
{
    if (!c)
        return nullptr;
    if (*count == 0 || (*count >= 8 && (*count & (*count - 1)) == 0)) {
        column **grown = arena_resize(a, *list, *count, size_max(2 * *count, 8), sizeof(column *));
        if (!grown)
            return nullptr;
        *list = grown;
    }
    (*list)[(*count)++] = c;
    return c;
}

column *table_attach(table *t, column *c)
{
    return t ? append_column(t->arena, &t->columns, &t->column_count, c) : nullptr;
}

column *table_add(table *t, const char *name, column_type type)
{
    return t ? table_attach(t, column_new(t->arena, name, type, t->rows)) : nullptr;
}

column *table_share(table *t, const char *name, const column *source)
{
    if (!t || !source || !name)
        return nullptr;
    column *c = arena_copy(t->arena, source, 1, sizeof *source);
    char *copy = arena_string(t->arena, span_of(name));
    if (!c || !copy)
        return nullptr;
    c->name = copy;
    return table_attach(t, c);
}

column *column_add_child(arena *a, column *parent, const char *name, column_type type)
{
    if (!parent)
        return nullptr;
    column *child = column_new(a, name, type, parent->type == COLUMN_STRUCT ? parent->rows : 0);
    return append_column(a, &parent->children, &parent->child_count, child);
}

/* Makes room for one more row. */
static bool reserve_row(arena *a, column *c)
{
    if (!c)
        return false;
    size_t needed = c->rows + 1 + has_offsets(c->type);
    if (needed <= c->capacity)
        return true;
    size_t capacity = size_max(2 * needed, 8);
    void *values = arena_resize(a, c->values, c->capacity, capacity, column_value_size(c->type));
    if (!values)
        return false;
    c->values = values;
    c->capacity = capacity;
    return true;
}

void column_push_integer(arena *a, column *c, int64_t value)
{
    if (!reserve_row(a, c))
        return;
    if (c->type == COLUMN_BOOLEAN)
        c->booleans[c->rows++] = (int8_t)value;
    else
        c->integers[c->rows++] = value;
}

void column_push_number(arena *a, column *c, double value)
{
    if (!reserve_row(a, c))
        return;
    if (c->type == COLUMN_FLOAT)
        c->floats[c->rows++] = (float)value;
    else
        c->numbers[c->rows++] = value;
}

void column_push_text(arena *a, column *c, span value)
{
    if (!reserve_row(a, c))
        return;
    size_t start = c->offsets[c->rows], end = start + value.size;
    if (end > c->byte_capacity) {
        char *bytes = arena_resize(a, c->bytes, c->byte_capacity, 2 * end, 1);
        if (!bytes)
            return;
        c->bytes = bytes;
        c->byte_capacity = 2 * end;
    }
    if (value.size > 0)
        memcpy(c->bytes + start, value.data, value.size);
    c->offsets[++c->rows] = end;
}

void column_end_row(arena *a, column *c)
{
    if (c && c->type == COLUMN_STRUCT)
        c->rows++;
    else if (reserve_row(a, c))
        c->offsets[++c->rows] = c->child_count > 0 ? c->children[0]->rows : 0;
}

void column_push_missing(arena *a, column *c)
{
    if (!c)
        return;
    switch (c->type) {
    case COLUMN_INTEGER:
    case COLUMN_DATETIME:
        column_push_integer(a, c, MISSING_INTEGER);
        break;
    case COLUMN_BOOLEAN:
        column_push_integer(a, c, MISSING_BOOLEAN);
        break;
    case COLUMN_NUMBER:
    case COLUMN_FLOAT:
        column_push_number(a, c, NAN);
        break;
    case COLUMN_TEXT:
    case COLUMN_JSON:
        column_push_text(a, c, span_of(""));
        break;
    case COLUMN_STRUCT:
    case COLUMN_LIST:
        for (size_t i = 0; c->type == COLUMN_STRUCT && i < c->child_count; i++)
            column_push_missing(a, c->children[i]);
        column_end_row(a, c);
        break;
    }
}

static void push_nested(arena *a, column *c, const column *source, size_t row)
{
    size_t first = c->type == COLUMN_LIST ? source->offsets[row] : row;
    size_t end = c->type == COLUMN_LIST ? source->offsets[row + 1] : row + 1;
    for (size_t i = 0; i < c->child_count; i++)
        for (size_t item = first; item < end; item++)
            column_push_cell(a, c->children[i], source->children[i], item);
    column_end_row(a, c);
}

void column_push_cell(arena *a, column *c, const column *source, size_t row)
{
    if (!c)
        return;
    if (c->type == COLUMN_TEXT || c->type == COLUMN_JSON) {
        column_push_text(a, c, column_text(source, row));
    } else if (c->type == COLUMN_LIST || c->type == COLUMN_STRUCT) {
        push_nested(a, c, source, row);
    } else if (reserve_row(a, c)) {
        size_t size = column_value_size(c->type);
        memcpy((char *)c->values + c->rows++ * size, (const char *)source->values + row * size, size);
    }
}

table *table_of(arena *a, const column_spec *columns, size_t count)
{
    table *t = table_new(a, 0);
    for (size_t i = 0; i < count; i++)
        if (!table_add(t, columns[i].name, columns[i].type))
            return nullptr;
    return t;
}

void table_push_row(table *t, const table_value *values)
{
    if (!t)
        return;
    for (size_t i = 0; i < t->column_count; i++) {
        column *c = t->columns[i];
        if (has_offsets(c->type))
            column_push_text(t->arena, c, span_of(values[i].text ? values[i].text : ""));
        else if (c->type == COLUMN_NUMBER || c->type == COLUMN_FLOAT)
            column_push_number(t->arena, c, values[i].number);
        else
            column_push_integer(t->arena, c, values[i].integer);
    }
    t->rows++;
}

void column_set_codes(column *c, uint32_t *codes, size_t rows)
{
    if (!c || !codes)
        return;
    c->entries = c->rows;
    c->codes = codes;
    c->rows = rows;
}

static void gather(column *out, const column *c, const uint32_t *rows)
{
    if (c->type == COLUMN_BOOLEAN)
        for (size_t i = 0; i < out->rows; i++)
            out->booleans[i] = c->booleans[rows[i]];
    else if (c->type == COLUMN_FLOAT)
        for (size_t i = 0; i < out->rows; i++)
            out->floats[i] = c->floats[rows[i]];
    else if (c->type == COLUMN_NUMBER)
        for (size_t i = 0; i < out->rows; i++)
            out->numbers[i] = c->numbers[rows[i]];
    else
        for (size_t i = 0; i < out->rows; i++)
            out->integers[i] = c->integers[rows[i]];
}

column *column_take(arena *a, const column *c, const uint32_t *rows, size_t count)
{
    column *out = c ? column_new(a, c->name, c->type, count) : nullptr;
    if (!out)
        return nullptr;
    out->is_id = c->is_id;
    out->optional = c->optional;
    out->format = c->format;
    out->caveat = c->caveat ? arena_string(a, span_of(c->caveat)) : nullptr;
    for (size_t i = 0; i < c->child_count; i++) {
        column *child = column_take(a, c->children[i], rows, c->type == COLUMN_STRUCT ? count : 0);
        if (!append_column(a, &out->children, &out->child_count, child))
            return nullptr;
    }
    if (has_offsets(c->type))
        for (size_t i = 0; i < count; i++)
            column_push_cell(a, out, c, rows[i]);
    else if (c->type != COLUMN_STRUCT)
        gather(out, c, rows);
    return arena_failed(a) ? nullptr : out;
}

table *table_take(arena *a, const table *t, const uint32_t *rows, size_t count)
{
    table *out = t ? table_new(a, count) : nullptr;
    for (size_t i = 0; out && i < t->column_count; i++)
        if (!table_attach(out, column_take(a, t->columns[i], rows, count)))
            return nullptr;
    return out;
}

/* Reading. */

/* A list's offsets still point into its whole child. */
static column *column_slice(arena *a, const column *c, size_t first, size_t count)
{
    column *part = arena_copy(a, c, 1, sizeof *c);
    if (!part)
        return nullptr;
    part->rows = count;
    if (c->codes)
        part->codes += first;
    else if (c->values)
        part->values = (char *)c->values + first * column_value_size(c->type);
    if (c->type == COLUMN_STRUCT)
        part->children = arena_array(a, c->child_count, sizeof(column *));
    for (size_t i = 0; c->type == COLUMN_STRUCT && part->children && i < c->child_count; i++)
        part->children[i] = column_slice(a, c->children[i], first, count);
    return part;
}

table *table_slice(arena *a, const table *t, size_t first, size_t count)
{
    table *part = table_new(a, count);
    for (size_t i = 0; part && i < t->column_count; i++)
        table_attach(part, column_slice(a, t->columns[i], first, count));
    return arena_failed(a) ? nullptr : part;
}

column *table_find(const table *t, const char *name)
{
    for (size_t i = 0; i < t->column_count; i++)
        if (strcmp(t->columns[i]->name, name) == 0)
            return t->columns[i];
    return nullptr;
}

/* null unless exactly one column's name folds as `name` does. */
static const column *find_folded(const table *t, const char *name, arena *scratch)
{
    buffer wanted = {}, candidate = {};
    const column *found = nullptr;
    size_t matches = 0;
    text_fold(span_of(name), &wanted);
    for (size_t i = 0; i < t->column_count; i++) {
        candidate.size = 0;
        text_fold(span_of(t->columns[i]->name), &candidate);
        if (span_equal(buffer_span(&wanted), buffer_span(&candidate))) {
            found = t->columns[i];
            matches++;
        }
    }
    if (wanted.failed || candidate.failed)
        found = arena_fail(scratch);
    buffer_destroy(&wanted);
    buffer_destroy(&candidate);
    return matches == 1 ? found : nullptr;
}

err_code table_resolve(const table *t, const char *name, const char *field, arena *scratch,
                       const column **out, err_info *err)
{
    *out = table_find(t, name);
    if (!*out)
        *out = find_folded(t, name, scratch);
    if (*out)
        return ERR_OK;

    const char **names = arena_array(scratch, t->column_count, sizeof *names);
    TRY(arena_status(scratch, err));
    for (size_t i = 0; i < t->column_count; i++)
        names[i] = t->columns[i]->name;
    err_unknown(err, field, "column", name, names, t->column_count);
    return err_at_column(err, name);
}

bool column_is_missing(const column *c, size_t row)
{
    switch (c->type) {
    case COLUMN_TEXT:
    case COLUMN_JSON:
        return column_text(c, row).size == 0;
    case COLUMN_LIST:
        return c->offsets[row] == c->offsets[row + 1];
    case COLUMN_STRUCT:
        return false;
    default:
        return isnan(column_number(c, row));
    }
}

bool column_is_empty(const column *c)
{
    size_t row = 0;
    while (row < c->rows && column_is_missing(c, row))
        row++;
    return row == c->rows;
}

double column_number(const column *c, size_t row)
{
    switch (c->type) {
    case COLUMN_INTEGER:
    case COLUMN_DATETIME:
        return c->integers[row] == MISSING_INTEGER ? NAN : (double)c->integers[row];
    case COLUMN_NUMBER:
        return c->numbers[row];
    case COLUMN_FLOAT:
        return c->floats[row];
    case COLUMN_BOOLEAN:
        return c->booleans[row] == MISSING_BOOLEAN ? NAN : (double)c->booleans[row];
    default:
        return NAN;
    }
}

span column_key(const column *c, size_t row)
{
    if (c->type == COLUMN_TEXT)
        return column_text(c, row);
    size_t size = column_value_size(c->type);
    return (span){(const char *)c->values + row * size, size};
}

span column_spell(const column *c, size_t row, char scratch[NUMBER_TEXT_MAX])
{
    if (c->type == COLUMN_TEXT || c->type == COLUMN_JSON)
        return column_text(c, row);
    if (!isfinite(column_number(c, row)))
        return span_of("");
    switch (c->type) {
    case COLUMN_INTEGER:
        return (span){scratch, number_format_integer(c->integers[row], scratch)};
    case COLUMN_DATETIME:
        return (span){scratch, instant_format(c->integers[row], scratch)};
    case COLUMN_NUMBER:
        return (span){scratch, number_format_double(c->numbers[row], scratch)};
    case COLUMN_FLOAT:
        return (span){scratch, number_format_float(c->floats[row], scratch)};
    default:
        return span_of(c->booleans[row] ? "true" : "false");
    }
}
