#include "table/read/csv_looks.h"

#include <ctype.h>

#include "base/number.h"
#include "base/text.h"

enum { DECISIVE_VOTES = 6 };

static bool is_one_of(span cell, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (tolower((unsigned char)cell.data[0]) == words[i][0] && text_is(cell, words[i]))
            return true;
    }
    return false;
}

/* Of the characters past ASCII, those that go with amounts: £, ¥, €, the minus and narrow spaces start so. */
static bool is_foreign_letter(unsigned char byte)
{
    return byte > 0xC2 && byte != 0xE2;
}

cell_look look_of_cell(span cell)
{
    static const char *const marks[] = {"na", "n/a", "nan", "null", "none", "#n/a", "?", "-"};
    if (cell.size == 0 || (cell.size <= 4 && is_one_of(cell, marks, COUNT_OF(marks))))
        return LOOK_BLANK;

    size_t digits = 0, points = 0, joints = 0;
    for (size_t i = 0; i < cell.size; i++) {
        unsigned char byte = (unsigned char)cell.data[i];
        bool marks_time = joints >= 2 && (byte == 'T' || byte == 'Z');
        double number;
        if ((isalpha(byte) && !marks_time) || is_foreign_letter(byte))
            return digits > 0 && number_parse_double(cell, &number) ? LOOK_AMOUNT : LOOK_WORDS;
        joints += digits > 0 && (byte == '-' || byte == '/' || byte == ':');
        points += byte == '.';
        digits += byte >= '0' && byte <= '9';
    }
    if (digits == 0)
        return LOOK_WORDS;
    bool is_dotted_date = points == 2 && cell.size > 5 && cell.data[cell.size - 5] == '.';
    return joints > 0 || is_dotted_date ? LOOK_MOMENT : LOOK_AMOUNT;
}

cell_look look_of_column(const csv_line *lines, size_t count, size_t position)
{
    size_t votes[LOOK_WORDS + 1] = {};
    for (size_t i = 0; i < count; i++) {
        cell_look look = position < lines[i].count ? look_of_cell(lines[i].cells[position]) : LOOK_BLANK;
        if (look != LOOK_BLANK && ++votes[look] == DECISIVE_VOTES)
            return look;
    }
    cell_look winner = LOOK_BLANK;
    for (cell_look look = LOOK_AMOUNT; look <= LOOK_WORDS; look++) {
        if (votes[look] > votes[winner])
            winner = look;
    }
    return winner;
}

bool line_has_numbers(const csv_line *line)
{
    for (size_t i = 0; i < line->count; i++) {
        if (look_is_numeric(look_of_cell(line->cells[i])))
            return true;
    }
    return false;
}

/* "#1001" is an order number. */
bool line_is_comment(const csv_line *line)
{
    span text = line->text;
    return text.size > 0 && text.data[0] == '#' && (text.size == 1 || !isdigit((unsigned char)text.data[1]));
}

bool spells_total(span cell)
{
    static const char *const labels[] = {
        "total",         "totals", "grand total", "subtotal",    "sub-total",      "sum",    "summe",
        "gesamt",        "totale", "gesamtsumme", "total geral", "gesamtergebnis", "totaal", "totalt",
        "total général", "suma",   "summa",       "somme",       "total general"};
    cell.size -= cell.data[cell.size - 1] == ':';
    return is_one_of(cell, labels, COUNT_OF(labels));
}

bool line_is_labelled_total(const csv_line *line)
{
    size_t label = 0, amounts = 0;
    while (label < line->count && line->cells[label].size == 0)
        label++;
    if (label == line->count || !is_total_label(line->cells[label]))
        return false;
    for (size_t i = label + 1; i < line->count; i++) {
        cell_look look = look_of_cell(line->cells[i]);
        if (look != LOOK_AMOUNT && look != LOOK_BLANK)
            return false;
        amounts += look == LOOK_AMOUNT;
    }
    return amounts > 0;
}
