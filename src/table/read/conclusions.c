#include "table/read/conclusions.h"

#include <stdlib.h>

enum { STRAYS_NAMED = 3 };

static const char either_order[] = "its dates could be day first or month first: upload it with "
                                   "date_order=dmy or date_order=mdy";

static bool holds_numbers(column_type type)
{
    return type == COLUMN_INTEGER || type == COLUMN_NUMBER;
}

/* The mark that most columns of numbers prove, or 0. */
static char prevailing_decimal(const census *c)
{
    size_t points = 0, commas = 0;
    for (size_t i = 0; i < dictionary_count(c->names); i++) {
        const evidence *e = &c->evidence[i];
        if (!holds_numbers(evidence_verdict(e).type))
            continue;
        points += evidence_proven_decimal(e) == '.';
        commas += evidence_proven_decimal(e) == ',';
    }
    if (points == commas)
        return 0;
    return points > commas ? '.' : ',';
}

/* As in 30, 1,787 and 293: decimals would hardly be three long or else absent, and only in the small values.
 */
static bool commas_look_like_thousands(const evidence *e)
{
    return (e->saw & SAW_COMMA_GROUP) && (e->saw & SAW_TENS);
}

err_code conclusions_settle(census *c, err_info *err)
{
    char decimal = prevailing_decimal(c);
    for (size_t i = 0; i < dictionary_count(c->names); i++) {
        evidence *e = &c->evidence[i], before = *e;
        if (decimal && evidence_guesses_decimal(e))
            e->premises.likely_decimal = decimal;
        else if (evidence_guesses_decimal(e) && commas_look_like_thousands(e))
            e->premises.likely_decimal = '.';
        if (evidence_guesses_order(e)) {
            span name = dictionary_key(c->names, i);
            if (e->premises.is_chosen || e->premises.has_stored_values) {
                err_field(err, "date_order", "'%.*s' cannot be read as dates, since %s.", QUOTED(name),
                          either_order);
                const char *column_name = arena_string(c->arena, name);
                return column_name ? err_at_column(err, column_name) : err_nomem(err);
            }
            e->ruled_out = AS_ANYTHING;
            e->saw |= SAW_PLAIN_TEXT | SAW_NO_ORDER;
        }
        c->is_overturned |= !evidence_upholds(e, &before);
    }
    return ERR_OK;
}

/* Formats. */

static column_format format_of(const evidence *e, const column *base)
{
    verdict v = evidence_verdict(e);
    const column_format *given = &e->premises.given;
    column_format format = {.is_blank = !(e->saw & SAW_CELL)};
    if (holds_numbers(v.type)) {
        if (base && base->format.decimal)
            format.decimal = base->format.decimal;
        else if (given->decimal || evidence_proven_decimal(e) || evidence_guesses_decimal(e))
            format.decimal = v.decimal;
        format.has_long_integers = v.type == COLUMN_INTEGER && (e->saw & SAW_LONG_INTEGER);
    } else if (v.type == COLUMN_DATETIME) {
        if (base && base->format.date_order)
            format.date_order = base->format.date_order;
        else if (given->date_order || evidence_proven_order(e))
            format.date_order = v.date_order;
        format.has_date_numbers = given->has_date_numbers;
    }
    return format;
}

static void warn_of_format(const evidence *e, const column *c, warning_list *warnings)
{
    verdict v = evidence_verdict(e);
    const column_format *given = &e->premises.given;
    if (holds_numbers(v.type) && evidence_guesses_decimal(e))
        warnings_add(
            warnings,
            "The numbers in '%s' could have a decimal point or a decimal comma. They were read so that "
            "1%c234 is a little over one, and 1%c234 over a thousand. If not, send decimal=%s.",
            c->name, v.decimal, other_decimal(v.decimal), v.decimal == ',' ? "point" : "comma");
    if (holds_numbers(v.type) && given->decimal && given->decimal != v.decimal)
        warnings_add(warnings,
                     "'%s' was read with '%c' as its decimal mark, since '%c' does not fit its values.",
                     c->name, v.decimal, given->decimal);
    if (holds_numbers(v.type) && e->units)
        warnings_add(warnings,
                     "The currency or percent sign in '%s' was dropped: $12 and 12%% are read as 12.",
                     c->name);
    if (v.type == COLUMN_DATETIME && given->date_order && given->date_order != v.date_order)
        warnings_add(warnings, "'%s' was read with the %s first, since the other date_order does not fit it.",
                     c->name, v.date_order == ORDER_DMY ? "day" : "month");
}

/* Caveats. */

/* The type that a text column would have had but for a few cells; otherwise text. */
static column_type spoiled_type(const census *c, size_t index, const column *base)
{
    const stray_tally *t = c->strays[index];
    if (!t || (c->evidence[index].saw & SAW_PLAIN_TEXT) ||
        evidence_verdict(&c->evidence[index]).type != COLUMN_TEXT)
        return COLUMN_TEXT;
    if (base && (holds_numbers(base->type) || base->type == COLUMN_DATETIME))
        return base->type == COLUMN_DATETIME ? COLUMN_DATETIME : COLUMN_NUMBER;
    if (!strays_are_few(t, size_max(t->numbers, t->dates)))
        return COLUMN_TEXT;
    return t->dates > t->numbers ? COLUMN_DATETIME : COLUMN_NUMBER;
}

static int compare_offsets(const void *a, const void *b)
{
    size_t first = (*(stray *const *)a)->offset, second = (*(stray *const *)b)->offset;
    return (first > second) - (first < second);
}

/* Finds the lines of all the strays that will be named, in one sweep of the text. */
static err_code number_lines(const census *c, const reading *r, err_info *err)
{
    size_t columns = dictionary_count(c->names), count = 0;
    stray **named = arena_array(c->arena, columns * STRAYS_NAMED, sizeof(stray *));
    if (!named)
        return err_nomem(err);
    for (size_t i = 0; i < columns; i++) {
        const column *base;
        TRY(premises_find_base(&r->premises, dictionary_key(c->names, i), &base, err));
        if (spoiled_type(c, i, base) == COLUMN_TEXT)
            continue;
        for (size_t j = 0; j < size_min(c->strays[i]->kind_count, STRAYS_NAMED); j++)
            named[count++] = &c->strays[i]->kinds[j];
    }
    qsort((void *)named, count, sizeof(stray *), compare_offsets);
    source_place place = {.line = 1};
    for (size_t i = 0; i < count; i++) {
        TRY(source_advance(&r->text, named[i]->offset, &place, err));
        named[i]->line = place.line;
    }
    return ERR_OK;
}

/* null when out of memory. */
static const char *explain_strays(const stray_tally *t, column_type meant, arena *a)
{
    bool is_dates = meant == COLUMN_DATETIME;
    if (t->words == 0 && t->numbers > 0 && t->dates > 0)
        return "it mixes numbers and dates";
    if (t->words == 0)
        return is_dates ? "its dates do not all fit one date_order"
                        : "its numbers do not share one decimal mark, one unit or one precision";
    const char *text = arena_printf(a, "it has words among its %s:", is_dates ? "dates" : "numbers");
    size_t named = size_min(t->kind_count, STRAYS_NAMED);
    for (size_t i = 0; i < named && text; i++) {
        const stray *s = &t->kinds[i];
        text = arena_printf(a, "%s%s '%.*s' on line %zu", text, i > 0 ? "," : "", (int)s->size, s->word,
                            s->line);
    }
    return text && t->words > named ? arena_printf(a, "%s, and %zu more", text, t->words - named) : text;
}

static void add_caveat(const census *c, size_t index, const column *base, arena *a, column *out)
{
    column_type meant = spoiled_type(c, index, base);
    if (c->evidence[index].saw & SAW_NO_ORDER)
        out->caveat = either_order;
    else if (meant != COLUMN_TEXT)
        out->caveat = explain_strays(c->strays[index], meant, a);
    else if (base && base->caveat && !c->evidence[index].premises.is_chosen)
        out->caveat = arena_string(a, span_of(base->caveat));
}

static err_code check_chosen_names(const read_options *options, const table *schema, err_info *err)
{
    for (size_t i = 0; i < options->type_count; i++) {
        const column *found;
        const char *name = options->types[i].name;
        const char *option = arena_printf(schema->arena, TYPE_OPTION_PREFIX "%s", name);
        if (!option)
            return err_nomem(err);
        TRY(table_resolve(schema, name, option, schema->arena, &found, err));
    }
    return ERR_OK;
}

err_code conclusions_record(const census *c, reading *r, const table *schema, err_info *err)
{
    TRY(check_chosen_names(&r->request->options, schema, err));
    TRY(number_lines(c, r, err));
    for (size_t position = 0; position < schema->column_count; position++) {
        column *out = schema->columns[position];
        size_t i = dictionary_find(c->names, span_of(out->name));
        const column *base;
        TRY(premises_find_base(&r->premises, span_of(out->name), &base, err));
        out->format = format_of(&c->evidence[i], base);
        warn_of_format(&c->evidence[i], out, &r->warnings);
        add_caveat(c, i, base, schema->arena, out);
        if (out->caveat)
            warnings_add(&r->warnings, "'%s' stays text, since %s.", out->name, out->caveat);
    }
    return arena_status(schema->arena, err);
}
