#include "table/read/csv_dialect.h"

#include <ctype.h>

#include "base/dictionary.h"
#include "base/text.h"
#include "table/read/csv_header.h"

/* Passes one line whatever quotes it holds. */
static err_code skip_line(cursor *c)
{
    while (c->at < c->end && !csv_is_line_end(*c->at))
        c->at++;
    if (c->end - c->at < 2 && !c->is_last)
        return cursor_cut(c);
    if (c->at < c->end)
        c->at += *c->at == '\r' && cursor_peek(c, c->at + 1) == '\n' ? 2 : 1;
    return ERR_OK;
}

/* Excel's `sep=;`, perhaps in quotes. Gives the delimiter that it names, or 0. */
static char declared_delimiter(const cursor *c)
{
    span key = span_of("sep=");
    const char *at = c->at + (cursor_peek(c, c->at) == '"');
    if ((size_t)(c->end - at) <= key.size || !text_is((span){at, key.size}, key.data))
        return 0;
    char mark = at[key.size];
    if (mark == '\t' || mark == ' ' || (ispunct((unsigned char)mark) && mark != '"'))
        return mark;
    return 0;
}

/* Passes the lines that `skip` counts, and a `sep=` line among them or after them. */
static err_code read_preamble(cursor *c, const read_options *options, char *delimiter)
{
    char declared = declared_delimiter(c);
    size_t lines = size_max(options->skip, declared != 0);
    for (size_t i = 0; i < lines && (c->at < c->end || !c->is_last); i++)
        TRY(skip_line(c));
    csv_skip_empty_lines(c);
    *delimiter = options->delimiter;
    if (!*delimiter)
        *delimiter = declared;
    return ERR_OK;
}

/* Empty cells at the end of the first line are columns only if a row in the view has a value there. */
static size_t count_columns(const cursor *rows, char delimiter, const csv_line *first)
{
    cursor ahead = *rows;
    size_t width = first->extent;
    while (width < first->count && ahead.at < ahead.end) {
        csv_line line;
        if (csv_split_line(&ahead, delimiter, &line) != ERR_OK)
            break;
        width = size_max(width, size_min(line.extent, first->count));
    }
    return width;
}

/* Numbers a name, from the one after `suffix`, so that no number is tried twice. */
static char *distinct_name(span name, const dictionary *taken, size_t *suffix, arena *a)
{
    char *numbered;
    do {
        ++*suffix;
        numbered = arena_printf(a, "%.*s_%zu", (int)name.size, name.data, *suffix);
    } while (numbered && dictionary_find(taken, span_of(numbered)) != NOT_FOUND);
    return numbered;
}

/* Renames each repeat of a name, and leaves the first as it is. */
static err_code rename_repeats(span *names, size_t count, warning_list *warnings, arena *a, err_info *err)
{
    dictionary *taken = dictionary_new(a, count);
    if (!taken)
        return err_nomem(err);
    for (size_t i = 0; i < count; i++) {
        if (dictionary_add(taken, names[i]) == NOT_FOUND)
            return err_nomem(err);
    }
    if (dictionary_count(taken) == count)
        return ERR_OK;

    size_t *suffixes = arena_zeroed(a, count, sizeof *suffixes);
    if (!suffixes)
        return err_nomem(err);
    for (size_t i = 0; i < count; i++) {
        size_t *suffix = &suffixes[dictionary_find(taken, names[i])];
        if (*suffix == 0) {
            *suffix = 1;
            continue;
        }
        bool is_first_repeat = *suffix == 1;
        char *name = distinct_name(names[i], taken, suffix, a);
        if (!name)
            return err_nomem(err);
        if (is_first_repeat)
            warnings_add(warnings, "The name '%.*s' is repeated, so column %zu is named '%.90s'.",
                         QUOTED(names[i]), i + 1, name);
        names[i] = span_of(name);
    }
    return ERR_OK;
}

/* Makes names that outlive the view. A column with none is named by its place. */
static err_code name_columns(cursor *c, const csv_line *header, warning_list *warnings, csv_dialect *d)
{
    span *names = arena_array(c->arena, d->width, sizeof *names);
    span *spelled = arena_zeroed(c->arena, d->width, sizeof *spelled);
    if (!names || !spelled)
        return err_nomem(c->err);
    size_t unnamed = 0;
    for (size_t i = 0; i < d->width; i++) {
        span cell = header ? header->cells[i] : span_of(""), given = text_trim(cell);
        spelled[i] = (span){arena_string(c->arena, cell), cell.size};
        const char *name = spelled[i].data;
        if (given.size == 0)
            name = arena_printf(c->arena, UNNAMED_PREFIX "%zu", i + 1);
        else if (given.size < cell.size)
            name = arena_string(c->arena, given);
        if (!name || !spelled[i].data)
            return err_nomem(c->err);
        names[i] = span_of(name);
        if (header && given.size == 0 && unnamed++ == 0)
            warnings_add(warnings, "Columns with no name are named by their place, as '%s' is.", name);
    }
    d->names = names;
    d->header = header ? spelled : nullptr;
    return rename_repeats(names, d->width, warnings, c->arena, c->err);
}

static err_code note_looks(cursor *c, const csv_line *rows, size_t count, csv_dialect *d)
{
    cell_look *looks = arena_zeroed(c->arena, d->width, sizeof *looks);
    if (!looks)
        return err_nomem(c->err);
    /* A lone row cannot vouch for itself. */
    for (size_t i = 0; i < d->width && count > 1; i++)
        looks[i] = look_of_column(rows, count, i);
    d->looks = looks;
    return ERR_OK;
}

static void report_delimiter(const csv_sample *s, warning_list *warnings)
{
    static const char *const names[] = {
        ['\t'] = "tabs", [' '] = "spaces", [';'] = "semicolons", ['|'] = "bars"};
    if (s->delimiter == ',')
        return;
    if (s->delimiter != NO_DELIMITER) {
        warnings_add(warnings, "Read %s as the separator. Set 'delimiter' if that is wrong.",
                     names[(unsigned char)s->delimiter]);
        return;
    }
    for (size_t i = 0; i < s->count; i++) {
        span text = s->lines[i].text;
        if (text.data[0] != '"' && memchr(text.data, ',', text.size)) {
            warnings_add(warnings, "Read '%.*s' as one value. Set 'delimiter' if that is wrong.",
                         QUOTED(text));
            return;
        }
    }
}

static void report_start(const csv_sample *s, table_start start, const csv_context *context)
{
    if (start.line > 0)
        warnings_add(context->warnings,
                     "Skipped %zu %s above the table, from '%.*s'. Set 'skip' if that is wrong.", start.line,
                     start.line == 1 ? "line" : "lines", QUOTED(s->lines[0].text));
    if (context->options->header != HEADER_GUESSED || context->binding)
        return;
    const csv_line *first = &s->lines[start.line];
    if (!start.is_header)
        warnings_add(context->warnings,
                     "The first row looks like data, so the columns are named " UNNAMED_PREFIX
                     "1 and so on. Set header=true if it holds names.");
    else if (line_has_numbers(first))
        warnings_add(context->warnings, "Read '%.*s' as the header. Set header=false if it is data.",
                     QUOTED(first->text));
}

err_code csv_read_dialect(cursor *c, const csv_context *context, csv_dialect *out)
{
    const char *top = c->at;
    char delimiter = 0;
    csv_sample sample;
    TRY(read_preamble(c, context->options, &delimiter));
    TRY(csv_sample_take(c, delimiter, &sample));
    if (sample.count == 0)
        return c->is_last ? err_set(c->err, ERR_INVALID, "The body has no rows%s.",
                                    context->options->skip > 0 ? " after those that 'skip' leaves out" : "")
                          : cursor_cut(c);

    table_start start;
    TRY(csv_find_start(&sample, context->options, context->binding, &start, c->err));
    const csv_line *first = &sample.lines[start.line];
    c->at = first->text.data + (start.is_header ? first->text.size : 0);
    csv_skip_empty_lines(c);
    TRY(cursor_check_text(c, top));
    out->delimiter = sample.delimiter;
    out->width = count_columns(c, sample.delimiter, first);
    if (out->width > c->limits->columns)
        return refuse_many_columns(c->limits, c->err);

    if (!delimiter && !context->binding)
        report_delimiter(&sample, context->warnings);
    report_start(&sample, start, context);
    const csv_line *rows = first + start.is_header;
    size_t row_count = sample.count - start.line - start.is_header;
    if (start.is_header && csv_starts_with_units(rows, row_count)) {
        warnings_add(context->warnings, "Skipped '%.*s' below the header as a row of units.",
                     QUOTED(rows->text));
        c->at = rows[1].text.data;
    }
    TRY(note_looks(c, rows, row_count, out));
    return name_columns(c, start.is_header ? first : nullptr, context->warnings, out);
}
