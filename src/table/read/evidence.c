#include "table/read/evidence.h"

#include "base/text.h"
#include "table/read/cell.h"

/* The readings, of an integer and a number by one mark, that a cell fits. */
static unsigned weigh_amount(evidence *e, span cell, char decimal, unsigned readings, double *value)
{
    amount a;
    if (!(readings & ~e->ruled_out) || !amount_read(cell, decimal, &a))
        return 0;
    *value = a.number;
    if (e->premises.is_chosen)
        return a.is_whole ? readings : readings & (AS_POINT_NUMBER | AS_COMMA_NUMBER);
    if (a.is_code)
        return 0;
    e->units |= a.unit;
    e->saw |= a.is_long ? SAW_LONG_INTEGER : 0;
    return a.is_decimal && !a.is_long ? readings & (AS_POINT_NUMBER | AS_COMMA_NUMBER) : readings;
}

static unsigned weigh_number(evidence *e, span cell, bool is_bare)
{
    double by_point = 0, by_comma = 0;
    unsigned fits = weigh_amount(e, cell, '.', is_bare ? AS_POINT | AS_COMMA : AS_POINT, &by_point);
    if (is_bare)
        return fits;
    fits |= weigh_amount(e, cell, ',', AS_COMMA, &by_comma);
    if ((fits & AS_POINT) && (fits & AS_COMMA) && by_point != by_comma)
        e->saw |= SAW_EITHER_DECIMAL | (memchr(cell.data, ',', cell.size) ? SAW_COMMA_GROUP : 0);
    return fits;
}

static unsigned weigh_date(evidence *e, const date_readings *date)
{
    if (date->has_dmy && date->has_mdy && date->dmy != date->mdy)
        e->saw |= SAW_EITHER_ORDER;
    return (date->has_dmy ? AS_DMY : 0) | (date->has_mdy ? AS_MDY : 0);
}

date_readings evidence_read_date(const evidence *e, span cell)
{
    int64_t instant;
    if (e->premises.given.has_date_numbers && date_read_number(cell, &instant))
        return (date_readings){.has_dmy = true, .has_mdy = true, .dmy = instant, .mdy = instant};
    return date_read(cell);
}

bool evidence_is_tens(span cell)
{
    if (cell.size < 2 || cell.size > 3 || cell.data[0] == '0')
        return false;
    for (size_t i = 0; i < cell.size; i++) {
        if (cell.data[i] < '0' || cell.data[i] > '9')
            return false;
    }
    return true;
}

void evidence_add(evidence *e, span cell)
{
    if (cell.size == 0)
        return;
    e->saw |= SAW_CELL;
    span value = text_trim(cell);
    if (cell_is_missing(value))
        return;
    int8_t boolean;
    unsigned fits = weigh_number(e, value, evidence_is_bare(e, cell));
    if (cell_parse_boolean(value, &boolean))
        fits |= AS_BOOLEAN;
    if (AS_DATE & ~e->ruled_out) {
        date_readings date = evidence_read_date(e, value);
        fits |= weigh_date(e, &date);
    }
    e->saw |= SAW_VALUE | (evidence_is_tens(cell) ? SAW_TENS : 0);
    e->ruled_out |= AS_ANYTHING & ~fits;
}

void evidence_add_date(evidence *e, const date_readings *date)
{
    e->ruled_out |= AS_ANYTHING & ~weigh_date(e, date);
}

void evidence_add_column(evidence *e, const column *schema)
{
    static const unsigned readings[] = {[COLUMN_INTEGER] = AS_POINT | AS_COMMA,
                                        [COLUMN_NUMBER] = AS_POINT_NUMBER | AS_COMMA_NUMBER,
                                        [COLUMN_BOOLEAN] = AS_BOOLEAN,
                                        [COLUMN_TEXT] = 0,
                                        [COLUMN_DATETIME] = AS_DATE};
    if (schema->format.is_blank)
        return;
    e->ruled_out |= AS_ANYTHING & ~readings[schema->type];
    e->saw |= SAW_CELL | SAW_VALUE;
    e->saw |= schema->format.has_long_integers ? SAW_LONG_INTEGER : 0;
    e->saw |= schema->type == COLUMN_TEXT ? SAW_PLAIN_TEXT : 0;
}

void evidence_merge(evidence *e, const evidence *other)
{
    e->premises = other->premises;
    e->ruled_out |= other->ruled_out;
    e->saw |= other->saw;
    e->units |= other->units;
}

static bool allows(const evidence *e, unsigned readings)
{
    return (readings & ~e->ruled_out) != 0;
}

char evidence_proven_decimal(const evidence *e)
{
    if (allows(e, AS_POINT) == allows(e, AS_COMMA))
        return 0;
    return allows(e, AS_POINT) ? '.' : ',';
}

date_order evidence_proven_order(const evidence *e)
{
    if (allows(e, AS_DMY) == allows(e, AS_MDY))
        return ORDER_UNKNOWN;
    return allows(e, AS_DMY) ? ORDER_DMY : ORDER_MDY;
}

static column_type narrowest_type(const evidence *e, char decimal)
{
    if (e->premises.is_chosen)
        return e->premises.chosen;
    if (!(e->saw & SAW_VALUE))
        return COLUMN_TEXT;
    if (allows(e, AS_DATE))
        return COLUMN_DATETIME;
    if (allows(e, AS_BOOLEAN))
        return COLUMN_BOOLEAN;
    bool mixes_units = (e->units & (e->units - 1)) != 0;
    if (mixes_units || !allows(e, AS_POINT | AS_COMMA))
        return COLUMN_TEXT;
    if (allows(e, decimal == ',' ? AS_COMMA_INTEGER : AS_POINT_INTEGER))
        return COLUMN_INTEGER;
    return e->saw & SAW_LONG_INTEGER ? COLUMN_TEXT : COLUMN_NUMBER;
}

verdict evidence_verdict(const evidence *e)
{
    const premises *p = &e->premises;
    verdict v = {.decimal = evidence_proven_decimal(e), .date_order = evidence_proven_order(e)};
    if (!v.decimal)
        v.decimal = (char)(p->given.decimal ? p->given.decimal : p->likely_decimal);
    /* Until the last row has had its say, dates are read as if the day came first. */
    if (!v.date_order)
        v.date_order = p->given.date_order ? p->given.date_order : ORDER_DMY;
    v.type = narrowest_type(e, v.decimal);
    return v;
}

bool evidence_upholds(const evidence *e, const evidence *earlier)
{
    if (!(earlier->saw & SAW_CELL))
        return true;
    verdict now = evidence_verdict(e), then = evidence_verdict(earlier);
    if (now.type != then.type && !(then.type == COLUMN_INTEGER && now.type == COLUMN_NUMBER))
        return false;
    if (now.type == COLUMN_DATETIME && now.date_order != then.date_order)
        return !(earlier->saw & SAW_EITHER_ORDER) && !evidence_proven_order(earlier);
    if ((now.type == COLUMN_INTEGER || now.type == COLUMN_NUMBER) && now.decimal != then.decimal)
        return !(earlier->saw & SAW_EITHER_DECIMAL) && !evidence_proven_decimal(earlier);
    return true;
}

bool evidence_guesses_decimal(const evidence *e)
{
    return (e->saw & SAW_EITHER_DECIMAL) && allows(e, AS_POINT) && allows(e, AS_COMMA) &&
           !e->premises.given.decimal;
}

bool evidence_guesses_order(const evidence *e)
{
    return (e->saw & SAW_EITHER_ORDER) && allows(e, AS_DMY) && allows(e, AS_MDY) &&
           !e->premises.given.date_order;
}
