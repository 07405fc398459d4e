/* What only the last row of an upload settles: the guesses, the formats, and what the user must be told. */
#ifndef TABLE_READ_CONCLUSIONS_H
#define TABLE_READ_CONCLUSIONS_H

#include "table/read/block.h"
#include "table/read/census.h"

/* After a whole pass, decides what each column left open. That may overturn the census. */
[[nodiscard]] err_code conclusions_settle(census *c, err_info *err);

/* Gives the columns of `schema`, which are those of the census, their formats and caveats, and adds the
 * warnings about them. A chosen type for a column that is not there is ERR_INVALID. */
[[nodiscard]] err_code conclusions_record(const census *c, reading *r, const table *schema, err_info *err);

#endif
