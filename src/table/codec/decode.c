/* Joins chunks in three steps: plan where each stored column goes, make room, then fill in parallel. */
#include "table/codec.h"

#include "table/codec/piece.h"

enum { SLICES_PER_THREAD = 4 };

/* A column that is being joined, and how much has been planned for it. */
typedef struct target target;
struct target {
    column *column;
    size_t rows, entries, offset;
    bool coded;
    size_t code_capacity;
    size_t position; /* Where the last chunk had it, and so where to look first. */
    target *children;
};

struct table_decoder {
    table *result;
    target *targets;
    size_t rows_added;
};

/* The work of one call. */
typedef struct {
    arena *scratch;
    piece *pieces;
    size_t count, capacity;
} plan;

static target *targets_new(arena *a, column **columns, size_t count)
{
    target *targets = arena_array(a, count, sizeof *targets);
    for (size_t i = 0; targets && i < count; i++) {
        target *children = targets_new(a, columns[i]->children, columns[i]->child_count);
        if (!children)
            return nullptr;
        targets[i] = (target){.column = columns[i], .position = i, .children = children};
    }
    return targets;
}

/* Takes over `empty`, a table with no rows. */
static table_decoder *decoder_into(table *empty, size_t rows)
{
    table_decoder *d = arena_array(empty->arena, 1, sizeof *d);
    target *targets = targets_new(empty->arena, empty->columns, empty->column_count);
    if (!d || !targets)
        return nullptr;
    empty->rows = rows;
    *d = (table_decoder){.result = empty, .targets = targets};
    return d;
}

table_decoder *table_decoder_new(arena *a, const table *schema, size_t rows)
{
    table *empty = table_take(a, schema, nullptr, 0);
    return empty ? decoder_into(empty, rows) : nullptr;
}

/* Planning. */

static const stored_column *find_stored(const stored_column *parent, target *to)
{
    span name = span_of(to->column->name);
    for (size_t i = 0; parent && i < parent->child_count; i++) {
        size_t at = (to->position + i) % parent->child_count;
        if (parent->type == COLUMN_LIST || span_equal(parent->children[at].name, name)) {
            to->position = at;
            return &parent->children[at];
        }
    }
    return nullptr;
}

/* Replaces stored numbers, booleans or times by their spelling, as if they had been stored as text. */
static err_code respell(const stored_column **stored, arena *a, err_info *err)
{
    size_t rows = (*stored)->rows;
    column *values = column_new(a, "", (*stored)->type, rows);
    stored_column *text = arena_array(a, 1, sizeof *text);
    char *lengths = arena_zeroed(a, rows + sizeof(uint64_t), 1);
    column *spelled = column_new(a, "", COLUMN_TEXT, 0);
    if (!values || !text || !lengths || !spelled)
        return err_nomem(err);
    if (!piece_fill(&(piece){.from = *stored, .to = values, .rows = rows}))
        return chunk_damaged(err);
    for (size_t row = 0; row < rows; row++) {
        char digits[NUMBER_TEXT_MAX];
        span spelling = column_spell(values, row, digits);
        lengths[row] = (char)spelling.size;
        column_push_text(a, spelled, spelling);
    }
    *text = (stored_column){.type = COLUMN_TEXT,
                            .rows = rows,
                            .entries = rows,
                            .lengths = {.data = lengths, .width = 1, .step = 1},
                            .bytes = {spelled->bytes, spelled->offsets[spelled->rows]}};
    *stored = text;
    return arena_status(a, err);
}

static err_code reconcile_types(const stored_column **from, const column *to, arena *a, err_info *err)
{
    column_type type = (*from)->type;
    if (piece_converts(type, to->type))
        return ERR_OK;
    if (to->type == COLUMN_TEXT && type != COLUMN_LIST && type != COLUMN_STRUCT)
        return respell(from, a, err);
    return err_set(err, ERR_CORRUPT, "The column '%s' is stored as %s, which cannot be read as %s.", to->name,
                   column_type_name(type), column_type_name(to->type));
}

static err_code add_piece(plan *p, piece next, err_info *err)
{
    if (p->count == p->capacity) {
        size_t capacity = size_max(2 * p->capacity, 16);
        piece *pieces = arena_resize(p->scratch, p->pieces, p->capacity, capacity, sizeof *pieces);
        if (!pieces)
            return err_nomem(err);
        p->pieces = pieces;
        p->capacity = capacity;
    }
    p->pieces[p->count++] = next;
    return ERR_OK;
}

/* Plans the next `rows` rows of `to` from the column of its name in `parent`, which may be null. */
static err_code plan_column(plan *p, const stored_column *parent, size_t rows, target *to, err_info *err)
{
    column *c = to->column;
    const stored_column *from = find_stored(parent, to);
    if (from)
        TRY(reconcile_types(&from, c, p->scratch, err));
    if (c->type != COLUMN_STRUCT)
        TRY(add_piece(p, (piece){from, c, to->rows, rows, to->entries, to->offset}, err));
    to->rows += rows;

    size_t child_rows = rows;
    if (holds_text(c->type)) {
        to->entries += from ? from->entries : rows;
        to->offset += from ? from->bytes.size : 0;
        to->coded |= from && from->flags & FLAG_CODED;
    } else if (c->type == COLUMN_LIST) {
        child_rows = from ? from->entries : 0;
        to->offset += child_rows;
    }
    for (size_t i = 0; i < c->child_count; i++)
        TRY(plan_column(p, from, child_rows, &to->children[i], err));
    return ERR_OK;
}

/* Making room. */

/* Grows an array to `needed` times `growth`, which allows for the chunks still to come. */
static void *reserve(arena *a, void *items, size_t *capacity, size_t needed, double growth, size_t size)
{
    if (needed <= *capacity)
        return items;
    size_t wanted = size_max(needed, (size_t)ceil((double)needed * growth));
    void *grown = arena_resize(a, items, *capacity, wanted, size);
    if (!grown)
        return items;
    *capacity = wanted;
    return grown;
}

static void reserve_codes(arena *a, target *to, size_t final_rows, double growth)
{
    column *c = to->column;
    bool was_plain = !c->codes;
    size_t needed = size_max(size_max(to->rows, final_rows), 1);
    c->codes = reserve(a, c->codes, &to->code_capacity, needed, final_rows ? 1 : growth, sizeof *c->codes);
    for (size_t row = 0; was_plain && c->codes && row < c->rows; row++)
        c->codes[row] = (uint32_t)row;
    c->entries = to->entries;
}

/* `final_rows` is 0 inside a list, where they are not known. */
static void make_room(arena *a, target *to, size_t final_rows, double growth)
{
    column *c = to->column;
    size_t size = column_value_size(c->type);
    if (holds_text(c->type)) {
        c->values = reserve(a, c->values, &c->capacity, to->entries + 1, growth, size);
        c->bytes = reserve(a, c->bytes, &c->byte_capacity, to->offset, growth, 1);
    } else {
        size_t needed = size_max(to->rows, final_rows) + (c->type == COLUMN_LIST);
        c->values = reserve(a, c->values, &c->capacity, needed, final_rows ? 1 : growth, size);
    }
    if (to->coded)
        reserve_codes(a, to, final_rows, growth);
    c->rows = to->rows;
    for (size_t i = 0; i < c->child_count; i++)
        make_room(a, &to->children[i], c->type == COLUMN_LIST ? 0 : final_rows, growth);
}

/* Filling. */

static err_code fill_pieces(void *context, slice s, err_info *err)
{
    const piece *pieces = context;
    for (size_t i = s.begin; i < s.end; i++)
        if (!piece_fill(&pieces[i]))
            return chunk_damaged(err);
    return ERR_OK;
}

static err_code wrong_row_count(const table_decoder *d, err_info *err)
{
    return err_set(err, ERR_CORRUPT, "Stored rows are damaged: there should be %zu, but %zu were found.",
                   d->result->rows, d->rows_added);
}

static err_code join(table_decoder *d, const stored_column *chunks, size_t count, team *t, arena *scratch,
                     err_info *err)
{
    table *result = d->result;
    for (size_t i = 0; i < count; i++)
        d->rows_added += chunks[i].rows;
    if (d->rows_added > result->rows)
        return wrong_row_count(d, err);

    /* Pieces go column by column, so that threads seldom wait for the same page of memory. */
    plan p = {.scratch = scratch};
    double growth = fmin((double)result->rows / (double)size_max(d->rows_added, 1), 2);
    for (size_t i = 0; i < result->column_count; i++) {
        for (size_t j = 0; j < count; j++)
            TRY(plan_column(&p, &chunks[j], chunks[j].rows, &d->targets[i], err));
        make_room(result->arena, &d->targets[i], result->rows, growth);
    }
    TRY(arena_status(result->arena, err));
    size_t grain = size_max(size_groups(p.count, SLICES_PER_THREAD * team_size(t)), 1);
    return parallel_try(t, p.count, grain, fill_pieces, p.pieces, err);
}

static err_code verify_chunk(void *context, slice s, err_info *err)
{
    const span *chunks = context;
    return chunk_verify(chunks[s.begin], err);
}

static err_code add_chunks(table_decoder *d, const span *chunks, size_t count, team *t, arena *scratch,
                           err_info *err)
{
    TRY(parallel_try(t, count, 1, verify_chunk, (void *)chunks, err));
    stored_column *parsed = arena_array(scratch, count, sizeof *parsed);
    if (!parsed)
        return err_nomem(err);
    for (size_t i = 0; i < count; i++)
        TRY(chunk_parse(chunks[i], scratch, &parsed[i], err));
    return join(d, parsed, count, t, scratch, err);
}

err_code table_decoder_add(table_decoder *d, const span *chunks, size_t count, team *t, err_info *err)
{
    arena *scratch = arena_new();
    err_code code = scratch ? add_chunks(d, chunks, count, t, scratch, err) : err_nomem(err);
    arena_free(scratch);
    return code;
}

err_code table_decoder_finish(table_decoder *d, table **out, err_info *err)
{
    if (d->rows_added != d->result->rows)
        return wrong_row_count(d, err);
    *out = d->result;
    return ERR_OK;
}

/* One chunk. */

static void copy_description(const stored_column *from, arena *a, column *c)
{
    if (!c)
        return;
    c->is_id = from->flags & FLAG_ID;
    c->optional = from->flags & FLAG_OPTIONAL;
    c->format = from->format;
    c->caveat = from->caveat.size > 0 ? arena_string(a, from->caveat) : nullptr;
    for (size_t i = 0; i < from->child_count; i++) {
        const stored_column *child = &from->children[i];
        copy_description(child, a, column_add_child(a, c, arena_string(a, child->name), child->type));
    }
}

static err_code decode_chunk(span chunk, arena *a, arena *scratch, table **out, err_info *err)
{
    stored_column stored;
    TRY(chunk_verify(chunk, err));
    TRY(chunk_parse(chunk, scratch, &stored, err));
    table *empty = table_new(a, 0);
    for (size_t i = 0; i < stored.child_count; i++) {
        const stored_column *from = &stored.children[i];
        copy_description(from, a, table_add(empty, arena_string(a, from->name), from->type));
    }
    table_decoder *d = arena_failed(a) ? nullptr : decoder_into(empty, stored.rows);
    if (!d)
        return err_nomem(err);
    TRY(join(d, &stored, 1, nullptr, scratch, err));
    return table_decoder_finish(d, out, err);
}

err_code table_decode(span chunk, arena *a, table **out, err_info *err)
{
    arena *scratch = arena_new();
    err_code code = scratch ? decode_chunk(chunk, a, scratch, out, err) : err_nomem(err);
    arena_free(scratch);
    return code;
}
