/* The usual spellings of a date, with or without a time and a zone. With no zone it is UTC. */
#ifndef TABLE_READ_DATES_H
#define TABLE_READ_DATES_H

#include "base/span.h"

/* The instants that a cell may mean. Text that is no date has neither. A spelling that leaves no doubt, such
 * as 2024-03-25 or 25 Mar 2024, has both, with one value. */
typedef struct {
    bool has_dmy, has_mdy;
    int64_t dmy, mdy;
    bool is_ordered; /* It is three numbers with the year last, so it says something of a column's order. */
} date_readings;

/* Takes a cell with no outer spaces. A year of two digits lies between 1950 and 2049. */
date_readings date_read(span cell);

/* 20240325 or 20240325082600 in the years 1900 to 2099, or Unix time in seconds or milliseconds from 1980 to
 * 2099. Only a column's name can tell these from other numbers. */
[[nodiscard]] bool date_read_number(span cell, int64_t *out);

/* True of order_date, InvoiceDate and created_at; not of update_count, days_since or time_on_site. */
bool name_suggests_date(span name);

#endif
