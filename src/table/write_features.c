/* Prints a table of places as GeoJSON. */
#include "table/write.h"

void table_write_features(const table *t, buffer *out)
{
    table properties = {t->arena, t->rows, t->columns + 2, t->column_count - 2};
    for (size_t row = 0; row < t->rows; row++) {
        if (row > 0)
            buffer_append_char(out, ',');
        buffer_append_string(out, "{\"type\":\"Feature\",\"geometry\":{\"type\":\"Point\",\"coordinates\":[");
        column_write_json(t->columns[0], row, out);
        buffer_append_char(out, ',');
        column_write_json(t->columns[1], row, out);
        buffer_append_string(out, "]},\"properties\":{");
        table_write_members(&properties, row, out);
        buffer_append_string(out, "}}");
    }
}
