#include "table/read/csv_footer.h"

#include <ctype.h>

#include "table/read/csv_sums.h"

enum { TAIL_BYTES = KIB(64), MOST_FOOTER_LINES = 16 };

/* Walks up from the end of the text. */
typedef struct {
    source *text;
    size_t first_row;
    const csv_dialect *dialect;
    warning_list *warnings;
    span view;
    size_t view_offset;
    cursor cursor;

    const char *top;    /* The start of the line that was looked at last. */
    bool follows_gap;   /* An empty line is above that one. */
    size_t notes;       /* Lines so far that are no rows, but for totals. */
    size_t maybe_notes; /* Lines above those that are notes only if something sets them off from the rows. */
    span first_note, first_maybe_note;
} footer;

static const char *line_start(const footer *f, const char *end)
{
    while (end > f->view.data && !csv_is_line_end(end[-1]))
        end--;
    return end;
}

static const char *before_line_ends(const footer *f, const char *at)
{
    while (at > f->view.data && csv_is_line_end(at[-1]))
        at--;
    return at;
}

/* Inside a quoted cell the first quote that is not doubled closes it, and only the cell's end may follow. */
static bool may_close_quote(span line, char delimiter)
{
    for (size_t i = 0; i < line.size; i++) {
        if (line.data[i] != '"')
            continue;
        if (++i == line.size)
            return true;
        char next = line.data[i];
        if (next != '"')
            return next == delimiter || next == ' ' || next == '\t';
    }
    return false;
}

/* Gives false at the first row, and at a line that may be the end of a quoted cell. */
static bool step_up(footer *f, span *out)
{
    const char *end = before_line_ends(f, f->top), *start = line_start(f, end);
    if (start == f->view.data)
        return false;
    span above = {before_line_ends(f, start), 0};
    above.size = (size_t)(start - above.data);
    f->follows_gap = above.size > 2 || (above.size == 2 && above.data[0] == above.data[1]);
    f->top = start;
    *out = (span){start, (size_t)(end - start)};
    return !may_close_quote(*out, f->dialect->delimiter);
}

static size_t top_offset(const footer *f)
{
    return f->view_offset + (size_t)(f->top - f->view.data);
}

static void cut_here(footer *f)
{
    if (f->maybe_notes > 0)
        f->first_note = f->first_maybe_note;
    f->notes += f->maybe_notes;
    f->maybe_notes = 0;
    f->text->size = top_offset(f);
}

static bool may_be_note(const csv_dialect *d, const csv_line *line)
{
    bool is_sparse = line->count < d->width || (line->extent == 1 && d->width > 2);
    return is_sparse && line->extent <= 2 && look_of_cell(line->cells[0]) == LOOK_WORDS;
}

/* A line of dashes, a code fence or DOS's end-of-file mark. */
static bool is_rule(span text)
{
    for (size_t i = 0; i < text.size; i++) {
        if (!ispunct((unsigned char)text.data[i]) && !iscntrl((unsigned char)text.data[i]))
            return false;
    }
    return true;
}

/* A sentence on its own is no row. One that is padded to the table's width may be a name with no values. */
static bool is_surely_note(const csv_dialect *d, const csv_line *line)
{
    span words = line->cells[0];
    bool is_sentence = memchr(words.data, ' ', words.size) != nullptr;
    bool is_misplaced = line->count == 1 || look_is_numeric(d->looks[0]);
    return line_is_comment(line) || is_rule(words) || words.data[words.size - 1] == ':' ||
           (is_sentence && is_misplaced);
}

static err_code check_totals(footer *f, const csv_line *line, bool *is_total)
{
    sums_verdict verdict = SUMS_YES;
    if (!line_is_labelled_total(line)) {
        source above = *f->text;
        above.size = top_offset(f);
        TRY(csv_check_sums(&above, f->first_row, f->dialect, line, &f->cursor, &verdict));
    }
    *is_total = verdict == SUMS_YES;
    if (verdict == SUMS_YES)
        warnings_add(f->warnings, "Skipped the totals row '%.*s'.", QUOTED(line->text));
    if (verdict == SUMS_PERHAPS && f->dialect->width > 1)
        warnings_add(f->warnings,
                     "Kept the row '%.*s', which equals the sum of those above. Remove it if it is a total.",
                     QUOTED(line->text));
    return ERR_OK;
}

static err_code weigh_line(footer *f, const csv_line *line, bool *is_row)
{
    const csv_dialect *d = f->dialect;
    if (line->filled == 0) {
        if (f->maybe_notes > 0)
            cut_here(f);
        return ERR_OK;
    }
    if (may_be_note(d, line) && !line_is_labelled_total(line)) {
        f->maybe_notes++;
        f->first_maybe_note = line->text;
        if (f->follows_gap || is_surely_note(d, line))
            cut_here(f);
        return ERR_OK;
    }
    bool is_total;
    TRY(check_totals(f, line, &is_total));
    if (is_total)
        cut_here(f);
    *is_row = !is_total;
    return ERR_OK;
}

static err_code walk_up(footer *f)
{
    span text;
    bool is_row = false;
    for (size_t i = 0; i < MOST_FOOTER_LINES && !is_row && step_up(f, &text); i++) {
        csv_line line;
        f->cursor.at = text.data;
        f->cursor.end = text.data + text.size;
        err_code rc = csv_split_line(&f->cursor, f->dialect->delimiter, &line);
        if (rc == ERR_NOMEM)
            return rc;
        if (rc != ERR_OK)
            break;
        TRY(weigh_line(f, &line, &is_row));
    }
    if (f->notes > 0)
        warnings_add(f->warnings, "Skipped %zu %s below the table, from '%.*s'.", f->notes,
                     f->notes == 1 ? "line" : "lines", QUOTED(f->first_note));
    return ERR_OK;
}

err_code csv_drop_footer(source *text, size_t first_row, const csv_dialect *d, const read_limits *limits,
                         warning_list *warnings, err_info *err)
{
    footer f = {.text = text, .first_row = first_row, .dialect = d, .warnings = warnings};
    f.view_offset = text->size - size_min(text->size - first_row, TAIL_BYTES);
    buffer scratch = {};
    err_code rc = source_view(text, f.view_offset, TAIL_BYTES, &scratch, &f.view, err);
    if (rc == ERR_OK) {
        f.top = f.view.data + f.view.size;
        f.cursor = cursor_over(f.view, true, limits, warnings->arena, err);
        rc = walk_up(&f);
    }
    buffer_destroy(&scratch);
    return rc;
}
