/* Both directions multiply by a 128-bit power of ten. Reading is the method of Eisel and Lemire, with
 * strtod for the rare products that land on a rounding boundary. Writing is Giulietti's Schubfach. */
#include "base/number.h"

#include <inttypes.h>
#include <math.h>
#include <stdckdint.h>
#include <stdio.h>
#include <stdlib.h>

__extension__ typedef unsigned __int128 uint128;

enum { LEAST_POWER = -342, GREATEST_POWER = 324, LAST_EXACT_POWER = 55, LIMBS = 16 };

/* The leading 128 bits of each power of ten, rounded down. They are those of the power of five. */
static uint128 leading_bits[GREATEST_POWER - LEAST_POWER + 1];

static uint128 top_of(const uint64_t limbs[LIMBS])
{
    int top = LIMBS - 1;
    while (limbs[top] == 0)
        top--;
    int shift = __builtin_clzll(limbs[top]);
    uint128 bits = (uint128)limbs[top] << 64 | limbs[top - 1];
    return shift == 0 ? bits : bits << shift | limbs[top - 2] >> (64 - shift);
}

__attribute__((constructor)) static void tabulate_powers()
{
    uint64_t rising[LIMBS] = {[2] = 1};
    for (int power = 0; power <= GREATEST_POWER; power++) {
        leading_bits[power - LEAST_POWER] = top_of(rising);
        uint128 carry = 0;
        for (int i = 0; i < LIMBS; i++) {
            carry += (uint128)rising[i] * 5;
            rising[i] = (uint64_t)carry;
            carry >>= 64;
        }
    }
    uint64_t falling[LIMBS] = {[LIMBS - 1] = UINT64_C(1) << 63};
    for (int power = -1; power >= LEAST_POWER; power--) {
        uint128 rest = 0;
        for (int i = LIMBS - 1; i >= 0; i--) {
            rest = rest << 64 | falling[i];
            falling[i] = (uint64_t)(rest / 5);
            rest %= 5;
        }
        leading_bits[power - LEAST_POWER] = top_of(falling);
    }
}

static int floor_log2_of_power(int power)
{
    return (power * 1741647) >> 19;
}

/* The upper 128 bits of the 192-bit product. */
static uint128 multiply_high(uint128 a, uint64_t b)
{
    return (a >> 64) * b + (((uint128)(uint64_t)a * b) >> 64);
}

/* Reading. */

static bool scale_by_table(uint64_t digits, int exponent, double *out)
{
    if (exponent < LEAST_POWER || exponent > GREATEST_POWER)
        return false;
    int zeros = __builtin_clzll(digits);
    uint128 product = multiply_high(leading_bits[exponent - LEAST_POWER], digits << zeros);
    int top_bit = (int)(product >> 127);
    int dropped = 74 + top_bit;
    uint128 half = (uint128)1 << (dropped - 1), rest = product & (2 * half - 1);
    int biased = floor_log2_of_power(exponent) + 63 - zeros + top_bit + 1023;

    /* The product is short of the truth by less than 2. */
    if ((rest >= half - 2 && rest <= half) || biased < 1 || biased > 2045)
        return false;
    uint64_t bits = ((uint64_t)(biased - 1) << 52) + (uint64_t)(product >> dropped) + (rest > half);
    memcpy(out, &bits, sizeof bits);
    return true;
}

double number_from_decimal(uint64_t digits, int exponent)
{
    static const double exact[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                   1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    if (digits <= UINT64_C(1) << 53 && exponent >= -22 && exponent <= 22)
        return exponent < 0 ? (double)digits / exact[-exponent] : (double)digits * exact[exponent];
    double value = 0;
    if (digits == 0 || scale_by_table(digits, exponent, &value))
        return value;
    char text[NUMBER_TEXT_MAX];
    snprintf(text, sizeof text, "%" PRIu64 "e%d", digits, exponent);
    return strtod(text, nullptr);
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* Passes over a sign, and says whether it was a minus. */
static bool read_sign(const char **at, const char *end)
{
    if (*at == end || (**at != '-' && **at != '+'))
        return false;
    return *(*at)++ == '-';
}

bool number_parse_integer(span text, int64_t *out)
{
    const char *at = text.data, *end = at + text.size;
    bool negative = read_sign(&at, end);
    if (at == end)
        return false;
    int64_t value = 0; /* Kept negative, since that side has the greater range. */
    for (; at < end; at++)
        if (!is_digit(*at) || ckd_mul(&value, value, 10) || ckd_sub(&value, value, *at - '0'))
            return false;
    if (!negative && value == INT64_MIN)
        return false;
    *out = negative ? value : -value;
    return true;
}

bool number_parse_canonical(span text, int64_t *out)
{
    char spelled[NUMBER_TEXT_MAX];
    return number_parse_integer(text, out) &&
           span_equal(text, (span){spelled, number_format_integer(*out, spelled)});
}

typedef struct {
    uint64_t digits;
    int exponent;
} decimal;

/* Adds a run of digits to `d`, and gives their count. Those that do not fit raise the exponent. */
static size_t read_digits(const char **at, const char *end, decimal *d, bool *inexact)
{
    const char *start = *at, *p = start;
    for (; p < end && is_digit(*p); p++) {
        if (d->digits < UINT64_C(1000000000000000000)) {
            d->digits = d->digits * 10 + (uint64_t)(*p - '0');
        } else {
            d->exponent++;
            *inexact |= *p != '0';
        }
    }
    *at = p;
    return (size_t)(p - start);
}

static bool read_exponent(const char **at, const char *end, int *exponent)
{
    bool negative = read_sign(at, end);
    const char *start = *at;
    int value = 0;
    for (; *at < end && is_digit(**at); (*at)++)
        if (value < 100000)
            value = value * 10 + (**at - '0');
    *exponent += negative ? -value : value;
    return *at > start;
}

enum { LONGEST_NUMBER = 1100 }; /* The exact expansion of any double fits. */

static double read_long_number(span text)
{
    char copy[LONGEST_NUMBER + 1];
    memcpy(copy, text.data, text.size);
    copy[text.size] = '\0';
    return fabs(strtod(copy, nullptr));
}

bool number_parse_double(span text, double *out)
{
    if (text.size == 0 || text.size > LONGEST_NUMBER)
        return false;
    const char *at = text.data, *end = at + text.size;
    bool negative = read_sign(&at, end), inexact = false;
    decimal d = {};
    size_t whole = read_digits(&at, end, &d, &inexact), fraction = 0;
    if (at < end && *at == '.') {
        at++;
        fraction = read_digits(&at, end, &d, &inexact);
        d.exponent -= (int)fraction;
    }
    if (at < end && (*at == 'e' || *at == 'E')) {
        at++;
        if (!read_exponent(&at, end, &d.exponent))
            return false;
    }
    if (at != end || whole + fraction == 0)
        return false;
    double value = inexact ? read_long_number(text) : number_from_decimal(d.digits, d.exponent);
    *out = negative ? -value : value;
    return isfinite(value);
}

/* Writing. */

/* The whole part of the scaled value, made odd if there is a fraction, which keeps comparisons exact. */
static uint64_t scale_to_odd(uint128 power, uint64_t value)
{
    uint128 product = multiply_high(power, value);
    return (uint64_t)(product >> 64) | ((uint64_t)product > 1);
}

/* The shortest decimal that rounds to significand x 2^exponent. At a power of two, the next value below is
 * only half as far away. All amounts here are in quarters of a unit. */
static decimal shortest_decimal(uint64_t significand, int exponent, bool lower_is_closer)
{
    int k = (exponent * 1262611 - (lower_is_closer ? 524031 : 0)) >> 22; /* log10 of the interval's width. */
    int shift = exponent + floor_log2_of_power(-k) + 1;
    uint128 power = leading_bits[-k - LEAST_POWER] + (k > 0 || -k > LAST_EXACT_POWER);

    uint64_t open = significand & 1; /* An odd value does not own the ends of its interval. */
    uint64_t lower = scale_to_odd(power, (4 * significand - 2 + lower_is_closer) << shift) + open;
    uint64_t value = scale_to_odd(power, (4 * significand) << shift);
    uint64_t upper = scale_to_odd(power, (4 * significand + 2) << shift) - open;

    uint64_t digits = value / 4, shorter = digits / 10;
    bool below_fits = lower <= 40 * shorter, above_fits = 40 * shorter + 40 <= upper;
    if (shorter > 0 && below_fits != above_fits)
        return (decimal){shorter + above_fits, k + 1};

    below_fits = lower <= 4 * digits;
    above_fits = 4 * digits + 4 <= upper;
    uint64_t middle = 4 * digits + 2;
    bool above_is_nearer = value > middle || (value == middle && digits % 2 == 1);
    return (decimal){digits + (below_fits != above_fits ? above_fits : above_is_nearer), k};
}

static inline void drop_zeros(decimal *d, uint64_t power, int zeros)
{
    if (d->digits % power == 0) {
        d->digits /= power;
        d->exponent += zeros;
    }
}

static decimal without_trailing_zeros(decimal d)
{
    if (d.digits % 10 != 0)
        return d;
    drop_zeros(&d, 100000000, 8);
    drop_zeros(&d, 100000000, 8);
    drop_zeros(&d, 10000, 4);
    drop_zeros(&d, 100, 2);
    drop_zeros(&d, 10, 1);
    return d;
}

/* The eight digits of a value below 10^8, a byte each, the first one lowest. Each step halves all the
 * groups at once, dividing by multiplication. */
static inline uint64_t spread_digits(uint64_t value)
{
    uint64_t fours = value / 10000 | value % 10000 << 32;
    uint64_t high_twos = (fours * 10486 >> 20) & UINT64_C(0x0000007f0000007f);
    uint64_t twos = high_twos | (fours - 100 * high_twos) << 16;
    uint64_t high_ones = (twos * 103 >> 10) & UINT64_C(0x000f000f000f000f);
    return high_ones | (twos - 10 * high_ones) << 8;
}

/* May write up to seven bytes past the digits. */
static inline size_t write_group(uint64_t value, bool keep_zeros, char *out)
{
    uint64_t digits = spread_digits(value);
    size_t zeros = keep_zeros ? 0 : (size_t)__builtin_ctzll(digits | UINT64_C(1) << 56) / 8;
    uint64_t text = (digits | UINT64_C(0x3030303030303030)) >> (8 * zeros);
    memcpy(out, &text, sizeof text);
    return 8 - zeros;
}

static size_t write_digits(uint64_t value, char *out)
{
    const uint64_t group = 100000000;
    if (value < group)
        return write_group(value, false, out);
    uint64_t high = value / group;
    size_t length = high < group ? 0 : write_group(high / group, false, out);
    length += write_group(high % group, length > 0, out + length);
    return length + write_group(value % group, true, out + length);
}

size_t number_format_integer(int64_t value, char *out)
{
    *out = '-';
    size_t sign = value < 0;
    return sign + write_digits(sign ? -(uint64_t)value : (uint64_t)value, out + sign);
}

static size_t write_scientific(int length, int exponent, char *out)
{
    memmove(out + 2, out + 1, 16);
    out[1] = '.';
    size_t end = length > 1 ? (size_t)length + 1 : 1;
    out[end] = 'e';
    return end + 1 + number_format_integer(exponent, out + end + 1);
}

/* Moves have fixed sizes, which the compiler does inline. */
static size_t write_decimal(decimal d, char *out)
{
    int length = (int)write_digits(d.digits, out);
    int point = length + d.exponent;
    if (point > 21 || point < -5)
        return write_scientific(length, point - 1, out);
    if (d.exponent >= 0) {
        memset(out + length, '0', 20);
        return (size_t)point;
    }
    char moved[24];
    if (point > 0) {
        memcpy(moved, out + point, 16);
        memcpy(out + point + 1, moved, 16);
        out[point] = '.';
        return (size_t)length + 1;
    }
    memcpy(moved, out, sizeof moved);
    memset(out, '0', 8);
    out[1] = '.';
    memcpy(out + 2 - point, moved, sizeof moved);
    return (size_t)(2 - point) + (size_t)length;
}

static inline size_t write_binary(uint64_t bits, int fraction_bits, int exponent_bits, char *out)
{
    uint64_t hidden_bit = UINT64_C(1) << fraction_bits, fraction = bits & (hidden_bit - 1);
    int biased = (int)(bits >> fraction_bits) & ((1 << exponent_bits) - 1);
    int bias = (1 << (exponent_bits - 1)) - 1 + fraction_bits;
    if (biased == 0 && fraction == 0)
        return write_digits(0, out);

    decimal d = biased == 0
                    ? shortest_decimal(fraction, 1 - bias, false)
                    : shortest_decimal(hidden_bit | fraction, biased - bias, fraction == 0 && biased > 1);
    *out = '-';
    size_t sign = bits >> (fraction_bits + exponent_bits);
    return sign + write_decimal(without_trailing_zeros(d), out + sign);
}

/* The commonest kind of all has up to four digits on each side of the point, which make one group. */
static inline size_t write_four_and_four(uint64_t scaled, char *out)
{
    uint64_t digits = spread_digits(scaled), text = digits | UINT64_C(0x3030303030303030);
    size_t zeros = (size_t)__builtin_ctzll(digits | UINT64_C(1) << 24) / 8, size = 4 - zeros;
    uint32_t whole = (uint32_t)text >> (8 * zeros), decimals = (uint32_t)(text >> 32);
    memcpy(out, &whole, sizeof whole);
    out[size] = '.';
    memcpy(out + size + 1, &decimals, sizeof decimals);
    return digits >> 32 == 0 ? size : size + 5 - (size_t)__builtin_clzll(digits) / 8;
}

/* Prices and measurements have few decimals. No two numbers of up to 15 digits share a double, so one that
 * reads back as `value` is its shortest spelling. Gives 0 if there is none with up to 8 decimals. */
static size_t write_few_decimals(double value, char *out)
{
    const uint64_t scale = 100000000;
    double magnitude = fabs(value);
    if (!(magnitude >= 1e-6 && magnitude < 1e7))
        return 0;
    *out = '-';
    size_t size = value < 0;
    int64_t scaled = (int64_t)(magnitude * 1e4 + 0.5);
    if (magnitude < 1e4 && (double)scaled / 1e4 == magnitude)
        return size + write_four_and_four((uint64_t)scaled, out + size);
    scaled = (int64_t)(magnitude * (double)scale + 0.5);
    if ((double)scaled / (double)scale != magnitude)
        return 0;

    size += write_group((uint64_t)scaled / scale, false, out + size);
    uint64_t decimals = spread_digits((uint64_t)scaled % scale);
    if (decimals == 0)
        return size;
    uint64_t text = decimals | UINT64_C(0x3030303030303030);
    out[size++] = '.';
    memcpy(out + size, &text, sizeof text);
    return size + 8 - (size_t)__builtin_clzll(decimals) / 8;
}

size_t number_format_double(double value, char *out)
{
    size_t size = write_few_decimals(value, out);
    if (size > 0)
        return size;
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return write_binary(bits, 52, 11, out);
}

size_t number_format_float(float value, char *out)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return write_binary(bits, 23, 8, out);
}
