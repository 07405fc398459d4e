/* How a CSV file is laid out: commas, and a header on the first line that is not empty. */
#include "base/dictionary.h"
#include "table/read/csv.h"

/* Reads a row of any width within the limit. The cells point into the view. */
static err_code read_cells(cursor *c, char delimiter, span **out, size_t *count)
{
    const char *start = c->at;
    TRY(csv_split_row(c, delimiter, NULL, 0, 0, count));
    c->at = start;
    if (*count > c->limits->columns) {
        refuse_many_columns(c->limits, c->err);
        return ERR_TOO_LARGE;
    }

    span *cells = arena_array(c->arena, *count, sizeof *cells);
    span **targets = arena_array(c->arena, *count, sizeof(span *));
    if (!cells || !targets)
        return err_nomem(c->err);
    for (size_t i = 0; i < *count; i++)
        targets[i] = &cells[i];
    *out = cells;
    return csv_split_row(c, delimiter, targets, *count, 0, count);
}

/* Turns the header's cells into names that outlive the view. A column with none is named by its place. */
static err_code name_columns(span *names, size_t count, arena *a, err_info *err)
{
    dictionary *seen = dictionary_new(a, count);
    if (!seen)
        return err_nomem(err);
    for (size_t i = 0; i < count; i++) {
        char *name = names[i].size > 0 ? arena_string(a, names[i]) : arena_printf(a, "column_%zu", i + 1);
        if (!name)
            return err_nomem(err);
        names[i] = span_of(name);
        size_t first = dictionary_add(seen, names[i]);
        if (first == NOT_FOUND)
            return err_nomem(err);
        if (first != i)
            return err_column(err, name, "Columns %zu and %zu are both named '%.*s'. Rename one.", first + 1,
                              i + 1, QUOTED(names[i]));
    }
    return ERR_OK;
}

err_code csv_read_dialect(cursor *c, csv_dialect *out)
{
    csv_skip_empty_lines(c);
    const char *header = c->at;
    span *names = NULL;
    out->delimiter = ',';
    TRY(read_cells(c, out->delimiter, &names, &out->width));
    TRY(cursor_check_text(c, header));
    out->names = names;
    err_code rc = name_columns(names, out->width, c->arena, c->err);
    if (rc != ERR_OK)
        c->at = header;
    return rc;
}
