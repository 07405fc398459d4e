#include "table/read/csv_header.h"

#include "base/number.h"
#include "table/read/binding.h"

enum { EARLIEST_YEAR = 1900, LATEST_YEAR = 2100, LONGEST_BARE_UNIT = 4 };

static bool is_year(span cell, int64_t *out)
{
    return number_parse_integer(cell, out) && *out >= EARLIEST_YEAR && *out <= LATEST_YEAR;
}

/* Whether the line's numbers name columns: years above other amounts, or a data frame's 0, 1, 2. */
static bool numbers_are_names(const csv_line *line, const csv_line *next)
{
    size_t amounts = 0, years = 0, places = 0;
    for (size_t i = 0; i < size_min(line->count, next->count); i++) {
        int64_t value;
        if (look_of_cell(line->cells[i]) != LOOK_AMOUNT)
            continue;
        years += is_year(line->cells[i], &value) && !is_year(next->cells[i], &value);
        places += number_parse_canonical(line->cells[i], &value) && value == (int64_t)amounts &&
                  !number_parse_integer(next->cells[i], &value);
        amounts++;
    }
    return amounts >= 2 && (years == amounts || (places == amounts && amounts == line->filled));
}

/* Among columns of words, a first line is data if most of its values come again in other rows. */
static bool values_recur(const csv_line *lines, size_t count)
{
    size_t recurring = 0;
    for (size_t position = 0; position < lines[0].count; position++) {
        size_t repeats = 0;
        for (size_t i = 1; i < count && lines[0].cells[position].size > 0; i++)
            repeats += position < lines[i].count && !span_equal(lines[i].text, lines[0].text) &&
                       span_equal(lines[i].cells[position], lines[0].cells[position]);
        recurring += repeats > 0;
    }
    return recurring * 2 > lines[0].count;
}

/* A first line is a header unless it looks like the lines below it. */
static bool is_header(const csv_line *lines, size_t count)
{
    if (count == 1)
        return !line_has_numbers(&lines[0]);
    size_t alike = 0, unlike = 0;
    for (size_t i = 0; i < lines[0].count; i++) {
        cell_look top = look_of_cell(lines[0].cells[i]), below = look_of_column(lines + 1, count - 1, i);
        if (top != LOOK_BLANK && look_is_numeric(below)) {
            alike += top == below;
            unlike += top != below;
        }
    }
    if (unlike > 0)
        return true;
    return alike > 0 ? numbers_are_names(&lines[0], &lines[1]) : !values_recur(lines, count);
}

static bool has_wide_names(const csv_line *line, size_t width)
{
    return line->extent >= width && line->filled * 2 > width && !line_has_numbers(line);
}

/* Whether a line could be a title, a comment or a note such as `Exported:,2024-03-25`. */
static bool may_be_title(const csv_line *line, size_t width)
{
    span first = line->cells[0];
    return line_is_comment(line) || line->filled < width ||
           (first.size > 0 && first.data[first.size - 1] == ':');
}

static size_t skip_titles(const csv_sample *s)
{
    size_t width = csv_sample_width(s), line = 0;
    const csv_line *lines = s->lines;
    if (width == 1) {
        while (line + 1 < s->count && line_is_comment(&lines[line]) && !line_is_comment(&lines[s->count - 1]))
            line++;
        return line;
    }

    /* Anything short of a full row may stand above a clear header. */
    for (; line + 1 < s->count; line++) {
        bool yields = line_is_comment(&lines[line]) && has_wide_names(&lines[line + 1], width) &&
                      line_has_numbers(&lines[s->count - 1]);
        if (has_wide_names(&lines[line], width) && !yields)
            return line;
        bool may_be_header = lines[line].count >= width && lines[line].filled * 2 > width && !yields &&
                             lines[line].extent < width && !line_has_numbers(&lines[line]);
        if (may_be_header || !may_be_title(&lines[line], width))
            break;
    }

    /* Without one, only lines that cannot be rows are passed over. */
    for (line = 0; line + 1 < s->count; line++) {
        const csv_line *l = &lines[line];
        bool is_lone_text = l->extent == 1 && (l->count == 1 || (width > 2 && !line_has_numbers(l)));
        if (!is_lone_text && !(line_is_comment(l) && l->count < width))
            break;
    }
    return line;
}

/* The first line with two of the schema's names, or with the only one that it needs; else NOT_FOUND. */
static err_code find_named_line(const csv_line *lines, size_t count, const table_binding *b, size_t *out,
                                err_info *err)
{
    size_t needed = 0;
    for (size_t i = 0; i < b->schema->column_count && needed < 2; i++)
        needed += !b->schema->columns[i]->optional;
    for (*out = 0; *out < count; ++*out) {
        size_t named = 0;
        for (size_t i = 0; i < lines[*out].count; i++) {
            size_t index;
            TRY(binding_find(b, lines[*out].cells[i], i, &index, err));
            if (index != NOT_FOUND && ++named >= needed)
                return ERR_OK;
        }
    }
    *out = NOT_FOUND;
    return ERR_OK;
}

static bool has_no_names(const table *schema)
{
    for (size_t i = 0; i < schema->column_count; i++) {
        if (strncmp(schema->columns[i]->name, UNNAMED_PREFIX, strlen(UNNAMED_PREFIX)) != 0)
            return false;
    }
    return true;
}

err_code csv_find_start(const csv_sample *s, const read_options *options, const table_binding *binding,
                        table_start *out, err_info *err)
{
    if (binding && options->header != HEADER_ABSENT) {
        out->is_header = true;
        TRY(find_named_line(s->lines, options->has_skip ? 1 : s->count, binding, &out->line, err));
        if (out->line != NOT_FOUND)
            return ERR_OK;
    }
    out->line = options->has_skip ? 0 : skip_titles(s);
    const csv_line *lines = s->lines + out->line;
    size_t count = s->count - out->line;
    if (options->header != HEADER_GUESSED)
        out->is_header = options->header == HEADER_PRESENT;
    else
        out->is_header = !(binding && has_no_names(binding->schema)) && is_header(lines, count);
    return ERR_OK;
}

static bool is_bracketed(span cell)
{
    return cell.size > 0 && (cell.data[0] == '[' || cell.data[0] == '(');
}

static bool may_be_unit(span cell)
{
    bool is_short_word = cell.size <= LONGEST_BARE_UNIT && look_of_cell(cell) == LOOK_WORDS;
    return is_short_word || is_bracketed(cell) || span_equal(cell, span_of("-"));
}

bool csv_starts_with_units(const csv_line *rows, size_t count)
{
    if (count < 3 || rows[0].count < 2 || line_has_numbers(&rows[0]))
        return false;
    size_t units = 0;
    for (size_t i = 0; i < rows[0].count; i++) {
        span cell = rows[0].cells[i];
        if (cell.size == 0)
            continue;
        bool is_numeric = look_is_numeric(look_of_column(rows + 1, count - 1, i));
        if (is_numeric ? !may_be_unit(cell) : !is_bracketed(cell))
            return false;
        units += is_numeric;
    }
    return units > 0;
}
