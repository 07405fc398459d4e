/* The fast way through the usual spelling of a number: [-]digits[.digits], with at most 19 digits.
 * Digits are taken eight at a time in a 64-bit word, so that their count costs no mispredicted branch. */
#ifndef TABLE_READ_NUMERAL_H
#define TABLE_READ_NUMERAL_H

#include "base/number.h"
#include "table/read/scan.h"

enum { NUMERAL_DIGITS_MAX = 19 };

/* Doubles hold every whole number up to this. */
constexpr int64_t EXACT_INTEGER_MAX = INT64_C(1) << 53;

typedef struct {
    uint64_t digits;        /* All of them, as if there were no point. */
    size_t whole, fraction; /* How many stand before and after the point. */
    bool is_negative, has_point;
} numeral;

static inline uint64_t each_byte(uint8_t byte)
{
    return UINT64_C(0x0101010101010101) * byte;
}

/* One to eight characters as the values of digits, behind as many zeros as fill the word. */
static inline uint64_t word_load(const char *at, size_t count)
{
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return (word ^ each_byte('0')) << (64 - 8 * count);
}

/* The top bit of each byte that is no digit. */
static inline uint64_t word_others(uint64_t word)
{
    return ((word + each_byte(0x80 - 10)) | word) & each_byte(0x80);
}

/* Joins neighbours into pairs, fours and at last all eight. */
static inline uint64_t word_value(uint64_t word)
{
    word = (word * (10 * 0x100 + 1) >> 8) & UINT64_C(0x00ff00ff00ff00ff);
    word = (word * (100 * 0x10000 + 1) >> 16) & UINT64_C(0x0000ffff0000ffff);
    return word * (10000 * UINT64_C(0x100000000) + 1) >> 32;
}

static inline bool numeral_read_short(const char *at, size_t size, char point, numeral *n)
{
    uint64_t word = word_load(at, size), others = word_others(word);
    n->has_point = others != 0;
    if (n->has_point) {
        n->fraction = 7 - scan_first(others) / 8;
        if ((others & (others - 1)) != 0 || at[size - 1 - n->fraction] != point)
            return false;
        uint64_t before = (others >> 7) - 1, after = ~before << 8;
        word = (word & before) << 8 | (word & after);
    }
    n->whole = size - n->fraction - n->has_point;
    n->digits = word_value(word);
    return true;
}

static inline bool numeral_append(const char *at, size_t count, uint64_t *digits)
{
    static const uint32_t scales[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};
    uint64_t others = 0;
    for (size_t done = 0; done < count; done += 8) {
        size_t step = size_min(count - done, 8);
        uint64_t word = word_load(at + done, step);
        others |= word_others(word);
        *digits = *digits * scales[step] + word_value(word);
    }
    return others == 0;
}

static inline bool numeral_read_long(const char *at, size_t size, char point, numeral *n)
{
    uint64_t points = scan_mask(scan_load(at) == point);
    n->whole = scan_first(points | UINT64_C(1) << size);
    n->has_point = n->whole < size;
    n->fraction = size - n->whole - n->has_point;
    return n->whole + n->fraction <= NUMERAL_DIGITS_MAX && numeral_append(at, n->whole, &n->digits) &&
           numeral_append(at + n->whole + 1, n->fraction, &n->digits);
}

/* Reads a padded cell that is not empty. It declines whatever may be a code or an id and not an amount:
 * a zero before another digit, or more than 15 digits before the point. */
__attribute__((always_inline)) static inline bool numeral_read(span cell, char point, numeral *n)
{
    *n = (numeral){.is_negative = *cell.data == '-'};
    const char *at = cell.data + n->is_negative;
    size_t size = cell.size - n->is_negative;
    if (size == 0 || size > NUMERAL_DIGITS_MAX + 1)
        return false;
    if (!(size <= 8 ? numeral_read_short(at, size, point, n) : numeral_read_long(at, size, point, n)))
        return false;
    size_t most_whole_digits = *at == '0' ? 1 : 15;
    return n->whole - 1 < most_whole_digits;
}

static inline double numeral_value(const numeral *n)
{
    static const double scales[NUMERAL_DIGITS_MAX] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,
                                                      1e7,  1e8,  1e9,  1e10, 1e11, 1e12, 1e13,
                                                      1e14, 1e15, 1e16, 1e17, 1e18};
    static const double signs[] = {1, -1};
    /* One division of two exact doubles is rounded correctly. */
    double size = n->digits <= (uint64_t)EXACT_INTEGER_MAX
                      ? (double)(int64_t)n->digits / scales[n->fraction]
                      : number_from_decimal(n->digits, -(int)n->fraction);
    return size * signs[n->is_negative];
}

#endif
