#include "table/read/evidence.h"

#include "table/read/cell.h"

/* The kinds of cell that each type holds without loss, narrowest type first. */
static const struct {
    column_type type;
    unsigned kinds;
} candidates[] = {
    {COLUMN_INTEGER, 1U << CELL_INTEGER | 1U << CELL_LONG_INTEGER},
    {COLUMN_NUMBER, 1U << CELL_INTEGER | 1U << CELL_DECIMAL},
    {COLUMN_BOOLEAN, 1U << CELL_BOOLEAN},
    {COLUMN_DATETIME, 1U << CELL_DATETIME},
};

void evidence_add(evidence *e, span cell)
{
    if (cell.size > 0)
        e->kinds |= 1U << cell_classify(cell);
}

void evidence_merge(evidence *e, const evidence *other)
{
    e->kinds |= other->kinds;
}

bool evidence_is_empty(const evidence *e)
{
    return e->kinds == 0;
}

column_type evidence_type(const evidence *e)
{
    for (size_t i = 0; i < COUNT_OF(candidates) && !evidence_is_empty(e); i++) {
        if ((e->kinds & ~candidates[i].kinds) == 0)
            return candidates[i].type;
    }
    return COLUMN_TEXT;
}

bool evidence_upholds(const evidence *e, const evidence *earlier)
{
    column_type now = evidence_type(e), then = evidence_type(earlier);
    return evidence_is_empty(earlier) || now == then || (then == COLUMN_INTEGER && now == COLUMN_NUMBER);
}
