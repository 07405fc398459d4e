#include <math.h>

#include "base/random.h"
#include "base/sort.h"
#include "support/suite.h"

START_TEST(keys_rise_and_ties_keep_their_order)
{
    enum { COUNT = 20000 };
    static float keys[COUNT] = {-0.0F, 0.0F, -0.0F, INFINITY, -INFINITY};
    rng r = rng_new(1, 0);
    for (size_t i = 5; i < COUNT; i++)
        keys[i] = i % 2 ? roundf((float)rng_normal(&r))
                        : ldexpf((float)rng_normal(&r), (int)rng_below(&r, 200) - 100);
    const uint32_t *order = sort_order(keys, COUNT, test_arena);
    for (size_t i = 1; i < COUNT; i++) {
        float before = keys[order[i - 1]], after = keys[order[i]];
        ck_assert(before < after || (before == after && order[i - 1] < order[i]));
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, keys_rise_and_ties_keep_their_order);
}
