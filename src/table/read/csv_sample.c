#include "table/read/csv_sample.h"

#include "base/number.h"
#include "table/read/dates.h"

/* A later fault is left for the reader of rows, which knows the row's number. */
static err_code split_lines(cursor *c, char delimiter, csv_sample *out)
{
    cursor ahead = *c;
    out->delimiter = delimiter;
    out->count = 0;
    while (out->count < SAMPLE_LINES && ahead.at < ahead.end) {
        csv_line *line = &out->lines[out->count];
        err_code rc = csv_split_line(&ahead, delimiter, line);
        if (rc == ERR_OK) {
            out->count += line->filled > 0;
            continue;
        }
        if (rc != ERR_NOMEM && out->count >= (ahead.is_cut ? 3 : 1))
            break;
        *c = ahead;
        return rc;
    }
    return ERR_OK;
}

size_t csv_sample_width(const csv_sample *s)
{
    size_t width = 1, most = 0;
    for (size_t i = 0; i < s->count && most * 2 <= s->count; i++) {
        size_t extent = s->lines[i].extent, alike = 0;
        for (size_t j = i; j < s->count; j++)
            alike += s->lines[j].extent == extent;
        if (extent > 1 && (alike > most || (alike == most && extent > width))) {
            most = alike;
            width = extent;
        }
    }
    return width;
}

/* A line scores for being split, and again for being split like the one before. The first one, most likely
 * the header, counts more. A delimiter that splits only a few lines scores 0. */
static size_t score(const csv_sample *s)
{
    size_t split = 0, steady = 0, unsplit = 0;
    for (size_t i = 0; i < s->count; i++) {
        if (s->lines[i].count == 1) {
            unsplit += split > 0;
            continue;
        }
        split++;
        steady += i > 0 && s->lines[i].count == s->lines[i - 1].count;
    }
    bool splits_first = s->count > 0 && s->lines[0].count > 1;
    bool splits_most = split > unsplit && steady > 0;
    return splits_first || splits_most ? split + steady + splits_first : 0;
}

/* As in `1,5` or `12,345,678.90`. */
static bool is_one_number(const csv_line *line)
{
    for (size_t i = 0; i < line->count; i++) {
        span cell = line->cells[i];
        bool is_last = i + 1 == line->count;
        if (look_of_cell(cell) != LOOK_AMOUNT || (i > 0 && !is_last && cell.size != 3))
            return false;
    }
    return true;
}

/* As in `Smith, Ann`. */
static bool is_one_phrase(const csv_line *line)
{
    return memmem(line->text.data, line->text.size, ", ", 2) && !line_has_numbers(line);
}

/* Whether the commas lie inside the values of one column, under a name that has none. */
static bool has_commas_in_values(const csv_sample *s)
{
    if (s->count == 0 || s->lines[0].count > 1)
        return false;
    bool are_numbers = true, are_phrases = true;
    for (size_t i = 1; i < s->count; i++) {
        if (s->lines[i].count > 1) {
            are_numbers &= is_one_number(&s->lines[i]);
            are_phrases &= is_one_phrase(&s->lines[i]);
        }
    }
    return are_numbers || are_phrases;
}

static bool is_plain_number(const csv_line *line, size_t position)
{
    double number;
    return number_parse_double(line->cells[position], &number);
}

static bool is_date(span text)
{
    date_readings date = date_read(text);
    return date.has_dmy || date.has_mdy;
}

/* Names and dates hold spaces too. A table has as many cells on each line, and a column of plain numbers. */
static bool is_spaced_table(const csv_sample *s)
{
    size_t first = 0;
    while (first < s->count && line_is_comment(&s->lines[first]))
        first++;
    if (first == s->count)
        return false;
    const csv_line *last = &s->lines[s->count - 1];
    size_t width = s->lines[first].count, alike = 0, count = s->count - first;
    for (size_t i = first; i < s->count; i++)
        alike += s->lines[i].count == width;
    if (width < 2 || alike * 10 < count * 9 || is_date(last->text))
        return false;

    for (size_t position = 0; position < width; position++) {
        size_t numbers = 0;
        for (size_t i = first; i < s->count; i++)
            numbers += position < s->lines[i].count && is_plain_number(&s->lines[i], position);
        if (numbers > 0 && numbers + 1 >= alike)
            return true;
    }
    return false;
}

/* Of two that score alike the earlier wins: `1,5;2,5` has decimal commas. */
static const char candidates[] = {'\t', ';', '|', ','};

static err_code guess(cursor *c, csv_sample *out)
{
    csv_sample trial;
    size_t best = 0;
    for (size_t i = 0; i < COUNT_OF(candidates); i++) {
        if (!memchr(c->at, candidates[i], (size_t)(c->end - c->at)))
            continue;
        TRY(split_lines(c, candidates[i], &trial));
        size_t points = candidates[i] == ',' && has_commas_in_values(&trial) ? 0 : score(&trial);
        if (points > best) {
            best = points;
            memcpy(out, &trial, offsetof(csv_sample, lines) + trial.count * sizeof(csv_line));
        }
    }
    if (best > 0)
        return ERR_OK;

    cursor ahead = *c;
    err_code rc = split_lines(&ahead, ' ', out);
    if (rc == ERR_NOMEM || (rc == ERR_OK && is_spaced_table(out)))
        return rc;
    return split_lines(c, NO_DELIMITER, out);
}

err_code csv_sample_take(cursor *c, char delimiter, csv_sample *out)
{
    return delimiter ? split_lines(c, delimiter, out) : guess(c, out);
}
