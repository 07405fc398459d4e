/* The `where` options of a query. */
#ifndef TABLE_QUERY_FILTER_H
#define TABLE_QUERY_FILTER_H

#include "table/table.h"

/* The most rows that are filtered, ranked or exported in one step. */
enum { QUERY_BLOCK = 2048 };

typedef enum { WHERE_EQUAL, WHERE_GTE, WHERE_LTE, WHERE_GT, WHERE_LT } comparison;

/* What one option's value lets through: for text the value itself, otherwise a range of order keys. */
typedef struct alternative alternative;
struct alternative {
    span text;
    int64_t least, greatest;
    const alternative *next;
};

/* A row passes if any alternative matches it. Only WHERE_EQUAL has more than one. */
typedef struct {
    size_t column; /* Among the query's criteria. */
    comparison comparison;
    const alternative *alternatives;
} filter;

/* Adds the value of `option` to the alternatives of a filter on `c`. */
[[nodiscard]] err_code filter_add_value(filter *f, const column *c, name_value option, arena *a,
                                        err_info *err);

/* Keeps those of at most QUERY_BLOCK `rows` that pass, in order, and gives their number. */
size_t filter_apply(const filter *f, const column *c, uint32_t *rows, size_t count);

#endif
