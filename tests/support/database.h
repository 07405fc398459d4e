/* Databases for tests: SQLite files or, under `make test-postgres`, schemas in its throwaway cluster. */
#ifndef TESTS_SUPPORT_DATABASE_H
#define TESTS_SUPPORT_DATABASE_H

#include "support/suite.h"

bool on_postgres();

/* The location of a new, empty database. A file goes in `directory`. */
const char *database_new(const char *directory);

/* Runs SQL from outside the store, and gives the first cell of the last row, or "". */
const char *database_text(const char *location, const char *sql);
int64_t database_number(const char *location, const char *sql);

/* Ends the leases of processes that have all gone, to save waiting for that. SQLite has none to end. */
void database_end_leases(const char *location);

/* Adds a test of SQLite's own file. On PostgreSQL it says that the test is passed over. */
#define add_sqlite_test(tests, test) add_sqlite_loop_test(tests, test, 1)
void add_sqlite_loop_test(TCase *tests, const TTest *test, int count);

#endif
