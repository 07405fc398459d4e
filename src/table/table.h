/* A table is named, typed columns of one length. Datasets, requests, replies and models are all tables.
 * Everything in one belongs to an arena, and tables may share columns. A schema is a table with no rows. */
#ifndef TABLE_TABLE_H
#define TABLE_TABLE_H

#include <math.h>

#include "base/arena.h"
#include "base/number.h"

/* Stored in chunks: append only. */
typedef enum {
    COLUMN_INTEGER,  /* `integers`; MISSING_INTEGER where missing. */
    COLUMN_NUMBER,   /* `numbers`; NaN where missing. */
    COLUMN_BOOLEAN,  /* `booleans`: 0, 1 or MISSING_BOOLEAN. */
    COLUMN_TEXT,     /* `offsets` into `bytes`, valid UTF-8; empty where missing. */
    COLUMN_DATETIME, /* `integers`, as instants; MISSING_INTEGER where missing. */
    COLUMN_FLOAT,    /* `floats`: a number that was worked out in single precision; NaN where missing. */
    COLUMN_JSON,     /* As text, but each cell is a JSON document and is printed as it is. */
    COLUMN_LIST,     /* `offsets` into the rows of the one child; empty where missing. */
    COLUMN_STRUCT,   /* One child a field, each with the column's rows. */
} column_type;

constexpr int64_t MISSING_INTEGER = INT64_MIN;
enum { MISSING_BOOLEAN = -1 };

/* Whether the day or the month comes first in a date such as 05/04/2024. Stored in chunks: append only. */
typedef enum { ORDER_UNKNOWN, ORDER_DMY, ORDER_MDY } date_order;

/* How a dataset's file spelled a column, and what an append must know of its values. Zero is unknown. */
typedef struct {
    date_order date_order;
    char decimal;           /* '.' or ','. */
    bool has_date_numbers;  /* 20240325 and Unix time are dates here. */
    bool has_long_integers; /* Some would change if the column were widened to numbers. */
    bool is_blank;          /* It has had no value yet, so its type says nothing. */
} column_format;

/* A format as stored bits, 0 if nothing is known. Unpacking gives false for bits that no format has. */
unsigned column_format_pack(column_format format);
[[nodiscard]] bool column_format_unpack(uint64_t bits, column_format *out);

typedef struct column column;
struct column {
    const char *name;
    column_type type;
    size_t rows;
    union {
        void *values;
        int64_t *integers;
        double *numbers;
        float *floats;
        int8_t *booleans;
        size_t *offsets; /* One more than the entries: entry i is [offsets[i], offsets[i + 1]). */
    };
    char *bytes;

    /* Text that repeats may be coded: row r then holds entry codes[r], of `entries`. Entries need not be
     * distinct or used. With no codes, row r holds entry r. */
    uint32_t *codes;
    size_t entries;

    column **children;
    size_t child_count;

    bool is_id;    /* Integers that name things, and so are printed as JSON strings. */
    bool optional; /* JSON leaves the key out where the value is missing. */

    column_format format;

    /* Of text that was meant as numbers or dates, and so holds no categories: what kept it text, to follow
     * the word "since". Otherwise null. */
    const char *caveat;

    size_t capacity, byte_capacity; /* Of a column that is built by pushing. */
};

typedef struct {
    arena *arena;
    size_t rows;
    column **columns;
    size_t column_count;
} table;

/* Building. On failure these give null or do nothing, and the arena remembers; they accept such a null in
 * turn. So build a whole table, then ask arena_status before writing through any of its pointers. */

[[nodiscard]] table *table_new(arena *a, size_t rows);

/* A column with `rows` unset values for the caller to fill in. Text, JSON and lists start with no rows
 * whatever `rows` says, and are filled by pushing. The name is copied. */
[[nodiscard]] column *column_new(arena *a, const char *name, column_type type, size_t rows);

/* Adds `c` itself, and gives it back. */
column *table_attach(table *t, column *c);

/* Adds a column_new with the table's rows. */
column *table_add(table *t, const char *name, column_type type);

/* Adds a column that shares the values of `source`, which must outlive it, under `name`. */
column *table_share(table *t, const char *name, const column *source);

/* Adds a column_new to a struct (with the struct's rows) or to a list (with none, to be pushed). */
column *column_add_child(arena *a, column *parent, const char *name, column_type type);

/* Each adds a row. A table that is built so starts with 0 rows, and the caller sets `rows` at the end. */
void column_push_integer(arena *a, column *c, int64_t value); /* Also datetimes and booleans. */
void column_push_number(arena *a, column *c, double value);   /* Also floats. */
void column_push_text(arena *a, column *c, span value);       /* Also JSON. */
void column_push_missing(arena *a, column *c);
void column_push_cell(arena *a, column *c, const column *source, size_t row); /* Of the same type. */

/* Ends a row of a list, which holds what its child was pushed since the last; or a row of a struct. */
void column_end_row(arena *a, column *c);

/* A small table is easiest built a row at a time, from the columns' names and types. */
typedef struct {
    const char *name;
    column_type type;
} column_spec;
[[nodiscard]] table *table_of(arena *a, const column_spec *columns, size_t count);

/* The member that suits the column's type. null text is missing. */
typedef union {
    int64_t integer;
    double number;
    const char *text;
} table_value;

/* Takes a value for each column, of which none is a list or a struct, and counts the row. */
void table_push_row(table *t, const table_value *values);

/* Turns the rows of a text column into the entries for `rows` rows of `codes`, which it borrows. */
void column_set_codes(column *c, uint32_t *codes, size_t rows);

/* A copy of the given rows, in that order. With no rows it is the schema. */
[[nodiscard]] column *column_take(arena *a, const column *c, const uint32_t *rows, size_t count);
[[nodiscard]] table *table_take(arena *a, const table *t, const uint32_t *rows, size_t count);

/* A run of the rows, which shares their values. */
[[nodiscard]] table *table_slice(arena *a, const table *t, size_t first, size_t count);

/* Reading. */

/* The column of exactly that name, or null. */
column *table_find(const table *t, const char *name);

/* The column that a user means by `name`: the exact one, else the only one that differs just in case or
 * outer spaces. Otherwise an ERR_INVALID about the request's `field`, with the nearest name. */
[[nodiscard]] err_code table_resolve(const table *t, const char *name, const char *field, arena *scratch,
                                     const column **out, err_info *err);

/* An ERR_INVALID about the request's `field`, with the column's caveat, unless it holds what is demanded. */
[[nodiscard]] err_code column_demand_numbers(const column *c, const char *field, err_info *err);
[[nodiscard]] err_code column_demand_dates(const column *c, const char *field, err_info *err);

/* The name that users see: a float is a "number". */
const char *column_type_name(column_type type);

/* The bytes that one of `values` takes. */
size_t column_value_size(column_type type);

bool column_is_missing(const column *c, size_t row);

/* Whether every value is missing. */
bool column_is_empty(const column *c);

/* An integer, number, float, boolean or datetime as a double; NaN where missing. */
double column_number(const column *c, size_t row);

/* Bytes that are equal for equal cells of one type that is not a list or a struct. */
span column_key(const column *c, size_t row);

/* Any cell but a list or a struct as text, in place or written to `scratch`; empty where missing. */
span column_spell(const column *c, size_t row, char scratch[NUMBER_TEXT_MAX]);

static inline span column_entry(const column *c, size_t entry)
{
    return (span){c->bytes + c->offsets[entry], c->offsets[entry + 1] - c->offsets[entry]};
}

static inline span column_text(const column *c, size_t row)
{
    return column_entry(c, c->codes ? c->codes[row] : row);
}

#endif
