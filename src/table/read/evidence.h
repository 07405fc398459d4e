/* What a column's cells have shown about its type and format. Evidence only grows, and may be merged in any
 * order: each cell rules out the readings that it does not fit. */
#ifndef TABLE_READ_EVIDENCE_H
#define TABLE_READ_EVIDENCE_H

#include "table/read/amount.h"
#include "table/read/dates.h"
#include "table/table.h"

enum {
    AS_POINT_INTEGER = 1 << 0, /* 1,234 */
    AS_POINT_NUMBER = 1 << 1,  /* 1,234.5 */
    AS_COMMA_INTEGER = 1 << 2, /* 1.234 */
    AS_COMMA_NUMBER = 1 << 3,  /* 1.234,5 */
    AS_BOOLEAN = 1 << 4,
    AS_DMY = 1 << 5,
    AS_MDY = 1 << 6,
    AS_POINT = AS_POINT_INTEGER | AS_POINT_NUMBER,
    AS_COMMA = AS_COMMA_INTEGER | AS_COMMA_NUMBER,
    AS_DATE = AS_DMY | AS_MDY,
    AS_ANYTHING = AS_POINT | AS_COMMA | AS_BOOLEAN | AS_DATE,
};

enum {
    SAW_CELL = 1 << 0,  /* One that is not empty. */
    SAW_VALUE = 1 << 1, /* Nor a word for a missing value. */
    SAW_LONG_INTEGER = 1 << 2,
    SAW_EITHER_DECIMAL = 1 << 3, /* A cell that is another number by each decimal mark. */
    SAW_EITHER_ORDER = 1 << 4,   /* A cell that is another date by each order. */
    SAW_PLAIN_TEXT = 1 << 5,     /* The column is text for better reasons than a few stray words. */
    SAW_NO_ORDER = 1 << 6,       /* It is text since no row told the day from the month. */
    SAW_COMMA_GROUP = 1 << 7,    /* A cell such as 1,234. */
    SAW_TENS = 1 << 8,           /* A whole number from 10 to 999. */
};

/* What is known of a column before any cell is read. */
typedef struct {
    column_format given;    /* By the options or by a schema. It decides what the cells leave open. */
    char likely_decimal;    /* Failing that. Never 0 once the premises are set. */
    bool is_json;           /* A number outside quotes is then always plain. */
    bool has_stored_values; /* Of a base, which a mere doubt must not turn into text. */
    bool is_chosen;         /* The column is of the type `chosen`, whatever its cells are. */
    column_type chosen;
} premises;

typedef struct {
    premises premises;
    unsigned ruled_out; /* AS_ bits. */
    unsigned saw;       /* SAW_ bits. */
    uint32_t units;     /* Those of its amounts. */
} evidence;

/* How to read a column's cells. */
typedef struct {
    column_type type;
    char decimal;
    date_order date_order; /* Unknown: a date that could be either way round is refused. */
} verdict;

/* Takes a padded cell. */
void evidence_add(evidence *e, span cell);

/* The same for a cell that is known to be a date. */
void evidence_add_date(evidence *e, const date_readings *date);

/* Adds what the stored values of a column must have shown, given its schema. */
void evidence_add_column(evidence *e, const column *schema);

/* Takes the premises of `other`. */
void evidence_merge(evidence *e, const evidence *other);

/* The narrowest type that loses nothing of any cell; text if there were no values. */
verdict evidence_verdict(const evidence *e);

/* Whether values that were read by the verdict on `earlier` still stand now that `e`, which includes it, is
 * known. If not, their cells must be read again. */
bool evidence_upholds(const evidence *e, const evidence *earlier);

/* The only decimal mark, or date order, that fits the cells; 0 if both do or neither does. */
char evidence_proven_decimal(const evidence *e);
date_order evidence_proven_order(const evidence *e);

/* Whether the values depend on a choice that neither the cells nor the premises make. */
bool evidence_guesses_decimal(const evidence *e);
bool evidence_guesses_order(const evidence *e);

/* The dates that a trimmed cell may be in this column. */
date_readings evidence_read_date(const evidence *e, span cell);

/* Whether a cell is just the digits of a number from 10 to 999. */
bool evidence_is_tens(span cell);

/* Whether a cell, not yet trimmed, is a JSON value that had no quotes. */
static inline bool evidence_is_bare(const evidence *e, span cell)
{
    return e->premises.is_json && cell.data[cell.size] != '"';
}

#endif
