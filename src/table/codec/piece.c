#include "table/codec/piece.h"

bool piece_converts(column_type from, column_type to)
{
    return from == to || (to == COLUMN_NUMBER && (from == COLUMN_INTEGER || from == COLUMN_FLOAT)) ||
           (to == COLUMN_TEXT && from == COLUMN_JSON);
}

static void fill_missing(const piece *p)
{
    column *c = p->to;
    for (size_t i = 0, row = p->row; i < p->rows; i++, row++) {
        if (c->type == COLUMN_INTEGER || c->type == COLUMN_DATETIME)
            c->integers[row] = MISSING_INTEGER;
        else if (c->type == COLUMN_NUMBER)
            c->numbers[row] = NAN;
        else if (c->type == COLUMN_FLOAT)
            c->floats[row] = NAN;
        else if (c->type == COLUMN_BOOLEAN)
            c->booleans[row] = MISSING_BOOLEAN;
        else
            c->offsets[(c->type == COLUMN_LIST ? row : p->entry + i) + 1] = p->offset;
    }
}

/* Writes where each of `count` lengths ends, from `start`. They must add up to `total`. */
static bool fill_ends(const packed *lengths, size_t count, size_t start, size_t total, size_t *ends)
{
    int64_t block[PACKED_BLOCK];
    size_t used = 0;
    for (size_t first = 0; first < count; first += PACKED_BLOCK) {
        size_t size = size_min(PACKED_BLOCK, count - first);
        packed_read(lengths, first, size, MISSING_INTEGER, block);
        for (size_t i = 0; i < size; i++) {
            if ((uint64_t)block[i] > total - used)
                return false;
            used += block[i];
            ends[first + i] = start + used;
        }
    }
    return used == total;
}

static bool put_codes(const piece *p, const int64_t *values, size_t row, size_t count)
{
    bool valid = true;
    for (size_t i = 0; i < count; i++) {
        valid &= (uint64_t)values[i] < p->from->entries;
        p->to->codes[row + i] = (uint32_t)(p->entry + values[i]);
    }
    return valid;
}

static bool put_booleans(const int64_t *values, size_t count, int8_t *out)
{
    bool valid = true;
    for (size_t i = 0; i < count; i++) {
        valid &= values[i] >= MISSING_BOOLEAN && values[i] <= 1;
        out[i] = (int8_t)values[i];
    }
    return valid;
}

static float float_from_bits(int64_t stored)
{
    uint32_t bits = (uint32_t)stored;
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static bool put_values(const piece *p, const int64_t *values, size_t row, size_t count)
{
    column *c = p->to;
    if (c->codes)
        return put_codes(p, values, row, count);
    if (c->type == COLUMN_BOOLEAN)
        return put_booleans(values, count, c->booleans + row);
    if (c->type == COLUMN_FLOAT)
        for (size_t i = 0; i < count; i++)
            c->floats[row + i] = float_from_bits(values[i]);
    else if (p->from->type == COLUMN_FLOAT)
        for (size_t i = 0; i < count; i++)
            c->numbers[row + i] = float_from_bits(values[i]);
    else
        for (size_t i = 0; i < count; i++)
            c->numbers[row + i] = values[i] == MISSING_INTEGER ? NAN : (double)values[i];
    return true;
}

static bool convert_values(const piece *p)
{
    int64_t block[PACKED_BLOCK];
    for (size_t first = 0; first < p->rows; first += PACKED_BLOCK) {
        size_t size = size_min(PACKED_BLOCK, p->rows - first);
        packed_read(&p->from->values, first, size, MISSING_INTEGER, block);
        if (!put_values(p, block, p->row + first, size))
            return false;
    }
    return true;
}

static bool fill_text(const piece *p)
{
    const stored_column *from = p->from;
    memcpy(p->to->bytes + p->offset, from->bytes.data, from->bytes.size);
    size_t *ends = p->to->offsets + p->entry + 1;
    return fill_ends(&from->lengths, from->entries, p->offset, from->bytes.size, ends) &&
           (!(from->flags & FLAG_CODED) || convert_values(p));
}

bool piece_fill(const piece *p)
{
    const stored_column *from = p->from;
    column *c = p->to;
    if (c->codes && !(from && from->flags & FLAG_CODED))
        for (size_t i = 0; i < p->rows; i++)
            c->codes[p->row + i] = (uint32_t)(p->entry + i);
    if (!from) {
        fill_missing(p);
        return true;
    }
    if (holds_text(c->type))
        return fill_text(p);
    if (c->type == COLUMN_LIST)
        return fill_ends(&from->lengths, p->rows, p->offset, from->entries, c->offsets + p->row + 1);
    if (from->type == COLUMN_NUMBER)
        return packed_reals_read(&from->reals, p->rows, c->numbers + p->row);
    if (c->type != COLUMN_INTEGER && c->type != COLUMN_DATETIME)
        return convert_values(p);
    packed_read(&from->values, 0, p->rows, MISSING_INTEGER, c->integers + p->row);
    return true;
}
