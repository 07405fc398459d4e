/* Seeded tables of every kind of column, in the test's arena, and exact comparisons of tables. */
#ifndef TESTS_SUPPORT_TABLES_H
#define TESTS_SUPPORT_TABLES_H

#include "base/random.h"
#include "support/suite.h"
#include "table/table.h"

/* Each column draws its own manner: constant, rising, few values, extremes, often missing and so on. */
column *random_column(rng *r, const char *name, column_type type, size_t rows);

/* A column of each type, named "c0", "c1" and so on by column_type. */
table *random_table(rng *r, size_t rows);

/* A table of the one column. */
table *table_with(column *c);

/* A text column of the null-ended `cells`. */
column *text_column(const char *name, const char *const *cells);

/* Asserts that `got` has the columns of `expected`, and bit for bit its rows from `first` on. */
void assert_same_rows(const table *got, const table *expected, size_t first);

#endif
