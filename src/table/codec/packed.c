#include "table/codec/packed.h"

#include "table/table.h"

enum { VARINT_MAX_BYTES = 10, VARINT_CONTINUES = 0x80 };

void pack_varint(uint64_t value, buffer *out)
{
    char *end = buffer_reserve(out, VARINT_MAX_BYTES);
    if (!end)
        return;
    size_t size = 0;
    for (; value >= VARINT_CONTINUES; value >>= 7)
        end[size++] = (char)(value | VARINT_CONTINUES);
    end[size] = (char)value;
    out->size += size + 1;
}

void pack_bytes(span bytes, buffer *out)
{
    pack_varint(bytes.size, out);
    buffer_append(out, bytes.data, bytes.size);
}

static bool is_sequence(const int64_t *values, size_t count, uint64_t step)
{
    for (size_t i = 1; i < count; i++)
        if ((uint64_t)values[i] - (uint64_t)values[i - 1] != step)
            return false;
    return true;
}

/* The greatest common divisor of the distances from `base`: a day, say, in a column of dates. */
static uint64_t common_step(const int64_t *values, size_t count, uint64_t base)
{
    uint64_t step = 0;
    for (size_t i = 0; i < count && step != 1; i++) {
        uint64_t other = values[i] == MISSING_INTEGER ? 0 : (uint64_t)values[i] - base;
        while (step != 0) {
            uint64_t rest = other % step;
            other = step;
            step = rest;
        }
        step = other;
    }
    return step == 0 ? 1 : step;
}

static packed choose_frame(const int64_t *values, size_t count)
{
    int64_t least = INT64_MAX, greatest = MISSING_INTEGER;
    bool has_missing = false;
    for (size_t i = 0; i < count; i++) {
        /* Seldom true, so that the loop is one well-predicted branch. */
        if (__builtin_expect(values[i] < least || values[i] > greatest, false)) {
            has_missing |= values[i] == MISSING_INTEGER;
            least = values[i] < least && values[i] != MISSING_INTEGER ? values[i] : least;
            greatest = values[i] > greatest ? values[i] : greatest;
        }
    }
    if (greatest == MISSING_INTEGER)
        return (packed){.has_missing = true};

    uint64_t stride = count > 1 ? (uint64_t)values[1] - (uint64_t)values[0] : 0;
    if (!has_missing && is_sequence(values, count, stride))
        return (packed){.base = values[0], .step = stride};

    packed run = {.base = least, .step = common_step(values, count, least), .has_missing = has_missing};
    for (uint64_t top = ((uint64_t)greatest - run.base) / run.step + has_missing; top > 0; top >>= 8)
        run.width++;
    return run;
}

/* Each store is a whole word, whose excess the next one overwrites. */
static void store_values(packed run, const int64_t *values, size_t count, char *out)
{
    if (run.step == 1 && !run.has_missing) {
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++)
            word_store((uint64_t)values[i] - run.base, out + i * run.width);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        uint64_t distance = (uint64_t)values[i] - run.base;
        uint64_t stored = run.step > 1 ? distance / run.step : distance;
        word_store(stored | -(uint64_t)(values[i] == MISSING_INTEGER), out + i * run.width);
    }
}

void pack_integers(const int64_t *values, size_t count, buffer *out)
{
    packed run = choose_frame(values, count);
    pack_varint(run.width, out);
    pack_varint(run.has_missing, out);
    pack_varint(run.base, out);
    pack_varint(run.step, out);
    char *end = buffer_reserve(out, count * run.width + sizeof(uint64_t));
    if (end && run.width > 0) {
        store_values(run, values, count, end);
        out->size += count * run.width;
    }
}

static span take_bytes(unpacker *in, size_t size)
{
    in->failed |= size > in->rest.size;
    span taken = {in->rest.data, in->failed ? 0 : size};
    in->rest = (span){in->rest.data + taken.size, in->rest.size - taken.size};
    return taken;
}

uint64_t unpack_varint(unpacker *in, uint64_t most)
{
    uint64_t value = 0;
    for (int i = 0; i < VARINT_MAX_BYTES; i++) {
        span next = take_bytes(in, 1);
        if (in->failed)
            break;
        uint64_t byte = (unsigned char)next.data[0];
        value |= (byte % VARINT_CONTINUES) << (7 * i);
        if (value > most)
            break;
        if (byte < VARINT_CONTINUES)
            return value;
    }
    in->failed = true;
    return 0;
}

span unpack_bytes(unpacker *in)
{
    return take_bytes(in, unpack_varint(in, SIZE_MAX));
}

packed unpack_run(unpacker *in, size_t count)
{
    packed run;
    run.width = unpack_varint(in, sizeof(uint64_t));
    run.has_missing = unpack_varint(in, 1);
    run.base = unpack_varint(in, UINT64_MAX);
    run.step = unpack_varint(in, UINT64_MAX);
    run.data = take_bytes(in, count * run.width).data;
    return run;
}

void packed_read(const packed *run, size_t first, size_t count, int64_t missing, int64_t *out)
{
    const uint64_t base = run->base, step = run->step;
    const size_t width = run->width;
    if (width == 0) {
        for (size_t i = 0; i < count; i++)
            out[i] = run->has_missing ? missing : (int64_t)(base + step * (first + i));
        return;
    }
    const char *data = run->data + first * width;
    const uint64_t mask = UINT64_MAX >> (64 - 8 * width);
    if (step == 1 && !run->has_missing) {
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++)
            out[i] = (int64_t)(base + (word_load(data + i * width) & mask));
        return;
    }
    const uint64_t all_ones = run->has_missing ? (uint64_t)missing : base + step * mask;
    for (size_t i = 0; i < count; i++) {
        uint64_t stored = word_load(data + i * width) & mask;
        out[i] = (int64_t)(stored == mask ? all_ones : base + step * stored);
    }
}
