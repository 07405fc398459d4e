/* A tokenizer's place in a view of the text. The view may end in the middle of a row. */
#ifndef TABLE_READ_CURSOR_H
#define TABLE_READ_CURSOR_H

#include "table/read.h"

typedef struct {
    const char *at; /* The next byte to read or, after a failure, the one at fault. */
    const char *end;
    bool is_last; /* The text ends where the view does. */
    bool is_cut;  /* The failure only means that the view is too short. */
    const read_limits *limits;
    arena *arena; /* For cells that had to be unescaped. */
    err_info *err;
} cursor;

static inline cursor cursor_over(span view, bool is_last, const read_limits *limits, arena *a, err_info *err)
{
    return (cursor){.at = view.data,
                    .end = view.data + view.size,
                    .is_last = is_last,
                    .limits = limits,
                    .arena = a,
                    .err = err};
}

/* The byte at `at`, or NUL past the view. */
static inline char cursor_peek(const cursor *c, const char *at)
{
    if (at >= c->end)
        return '\0';
    return *at;
}

/* Fails with ERR_MALFORMED at `at`. Near the end of a view that is not the last, that counts as a cut. */
[[nodiscard]] err_code cursor_fail(cursor *c, const char *at, const char *problem);

/* Fails because the view ends before the row does. */
[[nodiscard]] err_code cursor_cut(cursor *c);

/* Fails at the first byte from `from` up to the cursor that is not UTF-8. */
[[nodiscard]] err_code cursor_check_text(cursor *c, const char *from);

/* Room for a cell of `size` bytes and its padding, or null. */
[[nodiscard]] char *cursor_new_cell(cursor *c, size_t size);

/* The next size to try for a view that a row did not fit in, or a failure once that is past all reason. */
[[nodiscard]] err_code cursor_widen(const read_limits *limits, size_t *view_size, err_info *err);

/* Refuses a row that has not ended after this many bytes. */
[[nodiscard]] err_code check_row_size(const read_limits *limits, size_t unfinished, err_info *err);

/* The refusals of input past a limit. */
err_code refuse_long_cell(const read_limits *limits, err_info *err);
err_code refuse_many_columns(const read_limits *limits, err_info *err);
err_code refuse_many_rows(const read_limits *limits, err_info *err);

#endif
