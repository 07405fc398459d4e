#include "ml/erasure/erasing.h"

#include "ml/features/encoder.h"

static table **slot_of(ml_erasing *e, const char *name)
{
    for (size_t i = 0; i < e->artifact.table_count; i++)
        if (strcmp(e->artifact.tables[i].name, name) == 0)
            return &e->artifact.tables[i].table;
    return nullptr;
}

table *erasing_keep(ml_erasing *e, const char *table_name, const uint32_t *kept, size_t count, size_t total)
{
    table **slot = slot_of(e, table_name);
    size_t size = total > 0 ? (*slot)->rows / total : 0;
    uint32_t *rows = arena_array(e->arena, count * size, sizeof *rows);
    for (size_t i = 0; rows && i < count; i++)
        for (size_t j = 0; j < size; j++)
            rows[i * size + j] = (uint32_t)((kept ? kept[i] : i) * size + j);
    table *taken = rows ? table_take(e->arena, *slot, rows, count * size) : nullptr;
    if (taken)
        *slot = taken;
    return taken;
}

err_code erasing_drop_rows(ml_erasing *e, const char *table_name, err_info *err)
{
    if (!slot_of(e, table_name) || e->kept_count == e->row_count)
        return ERR_OK;
    e->is_changed = true;
    return erasing_keep(e, table_name, e->kept, e->kept_count, e->row_count) ? ERR_OK : err_nomem(err);
}

table *erasing_edit(ml_erasing *e, const char *table_name)
{
    size_t rows = artifact_find(&e->artifact, table_name)->rows;
    return erasing_keep(e, table_name, nullptr, rows, rows);
}

err_code erasing_encode(ml_erasing *e, bool keeps_residues, matrix *out, err_info *err)
{
    encoder opened;
    encoded_rows encoded;
    TRY(encoder_open(&e->artifact, e->arena, &opened, err));
    opened.keeps_residues = keeps_residues;
    err_code code = encoder_apply(&opened, e->erased, nullptr, e->arena, &encoded, err);
    *out = code == ERR_OK ? encoded.x : (matrix){.cols = opened.width};
    return code == ERR_INVALID ? ERR_OK : code;
}

static span bytes_of(matrix m, size_t row)
{
    return (span){(const char *)matrix_row(m, row), m.cols * sizeof(float)};
}

err_code erasing_drop_points(ml_erasing *e, matrix points, const char *matrix_name,
                             const char *const *companions, err_info *err)
{
    matrix stored;
    TRY(artifact_matrix(&e->artifact, matrix_name, points.cols, e->arena, &stored, err));
    dictionary *distinct = dictionary_new(e->arena, points.rows);
    int64_t *owed = arena_zeroed(e->arena, points.rows + 1, sizeof *owed);
    uint32_t *kept = arena_array(e->arena, stored.rows, sizeof *kept);
    bool has_counts = companions[0] && table_find(*slot_of(e, companions[0]), "count");
    const table *counted = has_counts ? erasing_edit(e, companions[0]) : nullptr;
    TRY(arena_status(e->arena, err));
    for (size_t row = 0; row < points.rows; row++)
        owed[size_min(dictionary_add(distinct, bytes_of(points, row)), points.rows)]++;

    int64_t *counts = counted ? table_find(counted, "count")->integers : nullptr;
    size_t kept_count = 0;
    for (uint32_t row = 0; row < stored.rows; row++) {
        size_t number = dictionary_find(distinct, bytes_of(stored, row));
        int64_t left = counts ? counts[row] : 1;
        for (; number != NOT_FOUND && owed[number] > 0 && left > 0; left--) {
            owed[number]--;
            e->is_changed = true;
        }
        if (counts)
            counts[row] = left;
        if (left > 0)
            kept[kept_count++] = row;
    }
    erasing_keep(e, matrix_name, kept, kept_count, stored.rows);
    for (const char *const *name = companions; *name; name++)
        erasing_keep(e, *name, kept, kept_count, stored.rows);
    return arena_status(e->arena, err);
}
