#include "table/read/cursor.h"

#include "base/text.h"

/* No token that a cut can spoil is longer: the longest is a pair of \u escapes. */
enum { LONGEST_TOKEN = 12 };

err_code cursor_fail(cursor *c, const char *at, const char *problem)
{
    c->is_cut = !c->is_last && c->end - at <= LONGEST_TOKEN;
    c->at = at < c->end ? at : c->end;
    return err_set(c->err, ERR_MALFORMED, "%s", problem);
}

err_code cursor_cut(cursor *c)
{
    return cursor_fail(c, c->end, "The body ends in the middle of a row.");
}

err_code cursor_check_text(cursor *c, const char *from)
{
    span text = {from, (size_t)(c->at - from)};
    size_t valid = text_valid_prefix(text);
    if (valid == text.size)
        return ERR_OK;
    c->at = from + valid;
    return err_set(c->err, ERR_MALFORMED,
                   "The byte 0x%02X is not UTF-8 text. Save the file as UTF-8, or name its charset in the "
                   "URL, as in charset=windows-1252.",
                   (unsigned char)*c->at);
}

char *cursor_new_cell(cursor *c, size_t size)
{
    return arena_array(c->arena, size + SPOOL_PADDING, 1);
}

static size_t longest_row(const read_limits *limits)
{
    return size_max(MIB(64), size_min(limits->cell_bytes, GIB(64)) * 8);
}

err_code check_row_size(const read_limits *limits, size_t unfinished, err_info *err)
{
    if (unfinished < longest_row(limits))
        return ERR_OK;
    return err_set(err, ERR_TOO_LARGE,
                   "The row is longer than %zu bytes. Split it, or raise --max-cell-size.",
                   longest_row(limits));
}

err_code cursor_widen(const read_limits *limits, size_t *view_size, err_info *err)
{
    TRY(check_row_size(limits, *view_size, err));
    *view_size = size_min(*view_size * 4, longest_row(limits));
    return ERR_OK;
}

err_code refuse_long_cell(const read_limits *limits, err_info *err)
{
    return err_set(err, ERR_TOO_LARGE,
                   "A cell is longer than %zu bytes. Look for a quote that is never closed, or raise "
                   "--max-cell-size.",
                   limits->cell_bytes);
}

err_code refuse_many_columns(const read_limits *limits, err_info *err)
{
    return err_set(err, ERR_TOO_LARGE, "There are more than %zu columns. Send fewer, or raise --max-columns.",
                   limits->columns);
}

err_code refuse_many_rows(const read_limits *limits, err_info *err)
{
    return err_set(err, ERR_TOO_LARGE, "There are more than %zu rows. Send fewer, or raise %s.", limits->rows,
                   limits->rows_setting);
}
