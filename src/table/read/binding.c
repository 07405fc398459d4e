#include "table/read/binding.h"

#include <assert.h>

#include "base/text.h"

/* Exact names go in first, so that no folded name takes the place of one. */
static bool add_spellings(table_binding *b, buffer *folded)
{
    size_t count = b->schema->column_count;
    for (size_t i = 0; i < count; i++) {
        assert(b->schema->columns[i]->type <= COLUMN_DATETIME);
        b->names[i] = span_of(b->schema->columns[i]->name);
        size_t spelling = dictionary_add(b->spellings, b->names[i]);
        if (spelling == NOT_FOUND)
            return false;
        b->columns[spelling] = i;
    }
    size_t exact = dictionary_count(b->spellings);
    for (size_t i = 0; i < count; i++) {
        size_t known = dictionary_count(b->spellings);
        folded->size = 0;
        text_fold(b->names[i], folded);
        size_t spelling = folded->failed ? NOT_FOUND : dictionary_add(b->spellings, buffer_span(folded));
        if (spelling == NOT_FOUND)
            return false;
        if (spelling >= exact)
            b->columns[spelling] = spelling == known ? i : NOT_FOUND;
    }
    return true;
}

table_binding *table_binding_new(arena *a, const table *schema)
{
    size_t count = schema->column_count;
    table_binding parts = {.schema = schema,
                           .names = arena_array(a, count, sizeof(span)),
                           .spellings = dictionary_new(a, 2 * count),
                           .columns = arena_array(a, 2 * count, sizeof(size_t))};
    buffer folded = {};
    bool is_built = parts.names && parts.spellings && parts.columns && add_spellings(&parts, &folded);
    buffer_destroy(&folded);
    return is_built ? arena_copy(a, &parts, 1, sizeof parts) : nullptr;
}

err_code binding_find(const table_binding *b, span name, size_t likely, size_t *out, err_info *err)
{
    if (likely < b->schema->column_count && span_equal(name, b->names[likely])) {
        *out = likely;
        return ERR_OK;
    }
    err_code rc = ERR_OK;
    size_t spelling = dictionary_find(b->spellings, name);
    if (spelling == NOT_FOUND && text_valid_prefix(name) == name.size) {
        buffer folded = {};
        text_fold(name, &folded);
        rc = buffer_status(&folded, err);
        spelling = dictionary_find(b->spellings, buffer_span(&folded));
        buffer_destroy(&folded);
    }
    *out = spelling == NOT_FOUND ? NOT_FOUND : b->columns[spelling];
    return rc;
}
