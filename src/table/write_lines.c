/* Each slice of rows is printed into a buffer of its own, and the buffers are joined in order. */
#include "table/write.h"

/* Fewer cells than this are printed in less time than it takes to hand them to a thread. */
enum { LEAST_SLICE_CELLS = 1024, MOST_SLICES = 32 };

struct line_writer {
    team *team;
    write_options options;
    const table *rows;
    buffer slices[MOST_SLICES];
};

static void release_writer(void *writer)
{
    line_writer *w = writer;
    for (size_t i = 0; i < MOST_SLICES; i++)
        buffer_destroy(&w->slices[i]);
}

line_writer *line_writer_new(arena *a, team *t, write_options options)
{
    line_writer fresh = {.team = t, .options = options};
    return arena_adopt(a, arena_copy(a, &fresh, 1, sizeof fresh), release_writer);
}

/* Works on a copy of the buffer's fields, since neighbours in the array share a cache line. */
static void write_slice(void *writer, slice s)
{
    line_writer *w = writer;
    buffer text = w->slices[s.index];
    text.size = 0;
    table_write_rows(w->rows, s.begin, s.end - s.begin, w->options, &text);
    w->slices[s.index] = text;
}

err_code line_writer_append(line_writer *w, const table *rows, buffer *out, err_info *err)
{
    size_t least_rows = size_groups(LEAST_SLICE_CELLS, size_max(rows->column_count, 1));
    size_t grain = size_max(least_rows, size_groups(rows->rows, MOST_SLICES));
    w->rows = rows;
    TRY(parallel_for(w->team, rows->rows, grain, write_slice, w, err));
    for (size_t i = 0; i < size_groups(rows->rows, grain); i++) {
        TRY(buffer_status(&w->slices[i], err));
        buffer_append(out, w->slices[i].data, w->slices[i].size);
    }
    return buffer_status(out, err);
}
