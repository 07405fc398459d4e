#include "table/read/csv_oddities.h"

static const char *const descriptions[ODD_KINDS] = {
    [ODD_TRAILING_SEPARATOR] = "Ignored a separator at the end of a row",
    [ODD_SHORT] = "Read the last cells of a short row as missing",
    [ODD_NAMED_TOTAL] = "Kept a row that is labelled as a total, but is full and not the last",
    [ODD_QUOTED_ROWS] = "Read lines that look like rows as one cell, since a quote, perhaps stray, opens it",
    [ODD_EMPTY] = "Skipped an empty row",
    [ODD_HEADER] = "Skipped a repeat of the header",
    [ODD_COMMENT] = "Skipped a comment",
    [ODD_SUBTOTAL] = "Skipped a totals row",
};

void oddities_add(oddity_tally *tally, csv_oddity kind, size_t offset)
{
    if (tally->counts[kind]++ == 0)
        tally->first_offsets[kind] = offset;
}

void oddities_merge(oddity_tally *tally, const oddity_tally *later)
{
    for (size_t kind = 0; kind < ODD_KINDS; kind++) {
        if (tally->counts[kind] == 0)
            tally->first_offsets[kind] = later->first_offsets[kind];
        tally->counts[kind] += later->counts[kind];
    }
}

void oddities_warn(const oddity_tally *tally, const source *text, warning_list *warnings)
{
    for (size_t kind = 0; kind < ODD_KINDS; kind++) {
        size_t count = tally->counts[kind];
        if (count == 0)
            continue;
        err_info place = {};
        source_locate(text, tally->first_offsets[kind], 0, &place);
        if (count == 1)
            warnings_add(warnings, "%s, on line %zu.", descriptions[kind], place.line);
        else
            warnings_add(warnings, "%s, on line %zu and %zu more.", descriptions[kind], place.line,
                         count - 1);
    }
}
