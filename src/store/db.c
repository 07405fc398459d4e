#include "store/db.h"

err_code db_run(transaction *tx, const char *sql, const db_value *args, err_info *err)
{
    return db_each(tx, sql, args, nullptr, nullptr, err);
}

static err_code read_number(void *context, db_row *row, [[maybe_unused]] err_info *err)
{
    int64_t *number = context;
    *number = db_row_integer(row, 0);
    return ERR_OK;
}

err_code db_number(transaction *tx, const char *sql, const db_value *args, int64_t *out, err_info *err)
{
    *out = 0;
    return db_each(tx, sql, args, read_number, out, err);
}

static err_code count_row(void *count, [[maybe_unused]] db_row *row, [[maybe_unused]] err_info *err)
{
    ++*(size_t *)count;
    return ERR_OK;
}

err_code db_count(transaction *tx, const char *sql, const db_value *args, size_t *out, err_info *err)
{
    *out = 0;
    return db_each(tx, sql, args, count_row, out, err);
}

static err_code add_item(void *context, db_row *row, err_info *err)
{
    db_list *list = context;
    if (list->count == list->capacity) {
        size_t capacity = 2 * list->capacity + 1;
        void *items = arena_resize(list->arena, list->items, list->capacity, capacity, list->item_size);
        if (!items)
            return err_nomem(err);
        list->items = items;
        list->capacity = capacity;
    }
    list->read(row, list->arena, (char *)list->items + list->count * list->item_size);
    list->count++;
    return arena_status(list->arena, err);
}

err_code db_collect(transaction *tx, const char *sql, const db_value *args, db_list *list, err_info *err)
{
    return db_each(tx, sql, args, add_item, list, err);
}

int64_t db_row_integer(db_row *row, int cell)
{
    db_value value = db_row_value(row, cell);
    return value.type == DB_INTEGER ? value.integer : INT64_MIN;
}

span db_row_bytes(db_row *row, int cell)
{
    return db_row_value(row, cell).bytes;
}

const char *db_row_string(db_row *row, int cell, arena *a)
{
    span text = db_row_bytes(row, cell);
    return text.data ? arena_string(a, text) : nullptr;
}
