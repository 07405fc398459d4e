/* Takes people out of a stored model. What was learnt from many rows, such as centres and counts, stays. */
#include "ml/erasure.h"

#include "base/hash.h"
#include "base/text.h"
#include "ml/features/encoder.h"
#include "ml/projection.h"

static table **slot_of(ml_erasing *e, const char *name)
{
    for (size_t i = 0; i < e->artifact.table_count; i++)
        if (strcmp(e->artifact.tables[i].name, name) == 0)
            return &e->artifact.tables[i].table;
    return nullptr;
}

/* The table is `total` groups of rows. null for `kept` keeps all. */
static table *keep_groups(ml_erasing *e, table **slot, const uint32_t *kept, size_t count, size_t total)
{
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
    table **slot = slot_of(e, table_name);
    if (!slot || e->kept_count == e->row_count)
        return ERR_OK;
    e->is_changed = true;
    return keep_groups(e, slot, e->kept, e->kept_count, e->row_count) ? ERR_OK : err_nomem(err);
}

table *erasing_edit(ml_erasing *e, const char *table_name)
{
    table **slot = slot_of(e, table_name);
    return keep_groups(e, slot, nullptr, (*slot)->rows, (*slot)->rows);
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
    keep_groups(e, slot_of(e, matrix_name), kept, kept_count, stored.rows);
    for (const char *const *name = companions; *name; name++)
        keep_groups(e, slot_of(e, *name), kept, kept_count, stored.rows);
    return arena_status(e->arena, err);
}

/* The public table of rows. */

static bool holds_one_of(const column *c, size_t row, const dictionary *ids)
{
    char scratch[NUMBER_TEXT_MAX];
    return c && c->type < COLUMN_JSON && dictionary_find(ids, column_spell(c, row, scratch)) != NOT_FOUND;
}

static const char *id_column_of(const ml_artifact *artifact)
{
    return json_string_value(json_object_get(artifact->report, "id_column"));
}

/* The people as this model's rows name them. */
static err_code find_own_ids(const ml_artifact *artifact, const ml_erasure *request, arena *a,
                             dictionary **out, err_info *err)
{
    const char *name = id_column_of(artifact);
    const column *source = name ? table_find(request->rows, name) : request->row_numbers;
    *out = dictionary_new(a, 0);
    TRY(arena_status(a, err));
    for (size_t i = 0; name && strcmp(name, request->column) == 0 && i < dictionary_count(request->ids); i++)
        dictionary_add(*out, dictionary_key(request->ids, i));
    for (size_t row = 0; source && row < source->rows; row++) {
        char scratch[NUMBER_TEXT_MAX];
        dictionary_add(*out, column_spell(source, row, scratch));
    }
    return arena_status(a, err);
}

static bool lists_name(const json_t *names, const char *name)
{
    for (size_t i = 0; i < json_array_size(names); i++)
        if (json_is_string(json_array_get(names, i)) &&
            strcmp(json_string_value(json_array_get(names, i)), name) == 0)
            return true;
    return false;
}

/* A result's field, such as `cluster`, must not pass for the user's column of that name. */
static const column *carried_column(const table *rows, const ml_erasure *request, arena *a)
{
    const char *renamed = arena_printf(a, "%s_input", request->column);
    const column *found = renamed ? table_find(rows, renamed) : nullptr;
    if (!found && request->is_carried && strcmp(request->column, "id") != 0)
        found = table_find(rows, request->column);
    return found;
}

static err_code drop_public_rows(ml_erasing *e, const named_table *rows, const ml_erasure *request,
                                 ml_erased *out, err_info *err)
{
    const table *t = rows->table;
    const column *carried = carried_column(t, request, e->arena);
    uint32_t *kept = arena_array(e->arena, t->rows, sizeof *kept);
    TRY(arena_status(e->arena, err));
    for (uint32_t row = 0; row < t->rows; row++) {
        char scratch[NUMBER_TEXT_MAX];
        if (holds_one_of(carried, row, request->ids))
            dictionary_add(out->ids, column_spell(t->columns[0], row, scratch));
        else if (!holds_one_of(t->columns[0], row, out->ids))
            kept[e->kept_count++] = row;
    }
    e->kept = kept;
    e->row_count = t->rows;
    out->is_untraceable = !id_column_of(&e->artifact) && !carried && !request->row_numbers;
    return erasing_drop_rows(e, rows->name, err);
}

static err_code drop_from_projection(ml_erasing *e, const dictionary *ids, err_info *err)
{
    table **slot = slot_of(e, PROJECTION_TABLE);
    size_t rows = slot ? (*slot)->rows : 0, count = 0;
    uint32_t *kept = arena_array(e->arena, rows, sizeof *kept);
    for (uint32_t row = 0; kept && row < rows; row++)
        if (!holds_one_of(table_find(*slot, "id"), row, ids))
            kept[count++] = row;
    if (kept && count < rows)
        keep_groups(e, slot, kept, count, rows);
    return arena_status(e->arena, err);
}

/* Ids that the model has taken for categories, classes or items. */

/* As long as before, and still unlike the others. */
static void blot(char *text, size_t size)
{
    uint64_t bits = hash_keyed((span){text, size});
    for (size_t i = 0; i < size; i++, bits = hash_mix(bits))
        text[i] = (char)(i == 0 && size > 1 ? '~' : 'a' + bits % 26);
}

/* An id may be a whole cell, a JSON string, or the level of a term such as user=17. */
static void blot_cells(ml_erasing *e, const column *c, const dictionary *ids)
{
    for (size_t i = 0; i < c->child_count; i++)
        blot_cells(e, c->children[i], ids);
    size_t entries = c->codes ? c->entries : c->rows;
    for (size_t i = 0; (c->type == COLUMN_TEXT || c->type == COLUMN_JSON) && i < entries; i++) {
        span cell = column_entry(c, i);
        const char *equals = cell.size > 0 ? memchr(cell.data, '=', cell.size) : nullptr;
        if (c->type == COLUMN_JSON && cell.size >= 2 && cell.data[0] == '"')
            cell = (span){cell.data + 1, cell.size - 2};
        else if (c->type == COLUMN_JSON)
            continue;
        else if (equals && dictionary_find(ids, cell) == NOT_FOUND)
            cell = (span){equals + 1, cell.size - (size_t)(equals + 1 - cell.data)};
        if (dictionary_find(ids, cell) != NOT_FOUND) {
            blot(c->bytes + (cell.data - c->bytes), cell.size);
            e->is_changed = true;
        }
    }
}

static bool is_of_rows(const named_table *t)
{
    return t->name[0] != '_' && strcmp(t->table->columns[0]->name, "id") == 0;
}

static err_code erase_tables(ml_erasing *e, const ml_erasure *request, ml_erased *out, err_info *err)
{
    TRY(find_own_ids(&e->artifact, request, e->arena, &out->ids, err));
    for (const named_table *t = e->artifact.tables; t < e->artifact.tables + e->artifact.table_count; t++)
        if (is_of_rows(t))
            TRY(drop_public_rows(e, t, request, out, err));
    TRY(drop_from_projection(e, out->ids, err));
    if (e->algorithm->erase)
        TRY(e->algorithm->erase(e, err));
    if (!lists_name(json_object_get(e->artifact.report, "features"), request->column))
        return ERR_OK;
    for (const named_table *t = e->artifact.tables; t < e->artifact.tables + e->artifact.table_count; t++) {
        for (size_t i = is_of_rows(t); i < t->table->column_count; i++)
            blot_cells(e, t->table->columns[i], request->ids);
    }
    return ERR_OK;
}

static err_code check_opens(const ml_artifact *artifact, err_info *err)
{
    ml_model *model;
    arena *scratch = arena_new();
    err_code code = scratch ? ml_open(artifact, nullptr, scratch, &model, err) : err_nomem(err);
    arena_free(scratch);
    return code;
}

err_code ml_erase(ml_artifact *artifact, const ml_erasure *request, arena *a, ml_erased *out, err_info *err)
{
    TRY(check_opens(artifact, err));
    const char *name = json_string_value(json_object_get(artifact->report, "algorithm"));
    ml_erasing e = {ml_algorithm_find(name), .artifact = *artifact, .arena = a, .erased = request->rows};
    *out = (ml_erased){};
    TRY(erase_tables(&e, request, out, err));
    out->is_changed = e.is_changed;
    return e.is_changed ? check_opens(artifact, err) : ERR_OK;
}
