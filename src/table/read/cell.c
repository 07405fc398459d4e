#include "table/read/cell.h"

#include <ctype.h>

#include "base/text.h"

bool cell_is_missing(span cell)
{
    static const char *const words[] = {"na",   "n/a", "n.a.", "#n/a",   "#na",    "<na>",  "nan",
                                        "-nan", "nat", "null", "(null)", "none",   "nil",   "\\n",
                                        "?",    "-",   "--",   ".",      "\u2013", "\u2014"};
    if (cell.size == 0)
        return true;
    if (cell.size > strlen("(null)") || isdigit((unsigned char)cell.data[cell.size - 1]))
        return false;
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (text_is(cell, words[i]))
            return true;
    return false;
}

bool cell_parse_boolean(span cell, int8_t *out)
{
    bool is_true = text_is(cell, "true");
    *out = (int8_t)is_true;
    return is_true || text_is(cell, "false");
}
