/* A query as it is once its options have been read. */
#ifndef TABLE_QUERY_PLAN_H
#define TABLE_QUERY_PLAN_H

#include "table/query.h"
#include "table/query/filter.h"
#include "table/query/ranking.h"

struct table_query {
    size_t limit, offset;
    table *shown;    /* The columns of the answer. */
    table *criteria; /* Those that filters and sort keys read. */
    table *needed;   /* Both. */
    filter *filters;
    size_t filter_count;
    sort_key *sort_keys;
    size_t sort_key_count;
};

#endif
