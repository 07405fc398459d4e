#include <math.h>

#include "base/random.h"
#include "support/suite.h"

START_TEST(a_sample_rises_and_favours_no_number)
{
    enum { POPULATION = 333, ROUNDS = 20000 };
    static const size_t counts[] = {1, 7, 100, POPULATION};
    size_t count = counts[_i], hits[POPULATION] = {}, falls = 0;
    uint32_t sample[POPULATION];
    rng r = rng_new(5, 0);
    for (int round = 0; round < ROUNDS; round++) {
        rng_sample(&r, POPULATION, count, sample);
        for (size_t i = 0; i < count; i++) {
            hits[sample[i]]++;
            falls += i > 0 && sample[i] <= sample[i - 1];
        }
    }
    ck_assert_uint_eq(falls, 0);
    double expected = (double)(ROUNDS * count) / POPULATION;
    for (size_t i = 0; i < POPULATION; i++)
        ck_assert_double_eq_tol((double)hits[i], expected, 5 * sqrt(expected));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_sample_rises_and_favours_no_number, 0, 4);
}
