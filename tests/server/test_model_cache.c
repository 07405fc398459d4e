#include "server/app/model_cache.h"
#include "support/suite.h"

static size_t loads;

/* Stands in for a model of one MiB. */
static err_code load(void *context, served_model **out, err_info *err)
{
    const model_record *record = context;
    arena *a = arena_new();
    *out = arena_array(a, MIB(1), 1);
    if (!*out)
        return err_nomem(err);
    **out = (served_model){.arena = a,
                           .holders = 1,
                           .name = record->name,
                           .version = record->version,
                           .bundle = record->bundle,
                           .renames = record->renames};
    loads++;
    return ERR_OK;
}

static void get(model_cache *cache, int64_t version, bool live, uint64_t epoch)
{
    model_record record = {.name = "shop", .version = version, .bundle = 100 + version, .live = live};
    served_model *served;
    assert_ok(model_cache_get(cache, &record, epoch, load, &record, &served, &test_error));
    ck_assert_int_eq(served->version, version);
    served_model_release(served);
}

/* The version that the cache would answer with, or 0. */
static int64_t found(model_cache *cache, int64_t version)
{
    served_model *served = model_cache_find(cache, (model_ref){"shop", version});
    int64_t answer = served ? served->version : 0;
    served_model_release(served);
    return answer;
}

START_TEST(a_record_from_before_a_change_is_not_remembered)
{
    model_cache *cache = model_cache_new(MIB(10));
    uint64_t before = model_cache_epoch(cache);
    get(cache, 1, true, before);
    ck_assert_int_eq(found(cache, 0), 1);

    model_cache_begin_change(cache, "shop");
    get(cache, 1, true, model_cache_epoch(cache));
    ck_assert_int_eq(found(cache, 0), 0);
    model_cache_end_change(cache);
    get(cache, 1, true, before);
    ck_assert_int_eq(found(cache, 0), 0);

    get(cache, 2, true, model_cache_epoch(cache));
    get(cache, 1, false, model_cache_epoch(cache));
    ck_assert_int_eq(found(cache, 0), 2);
    ck_assert_int_eq(found(cache, 1), 1);
    ck_assert_uint_eq(loads, 2);
    model_cache_free(cache);
}
END_TEST

START_TEST(the_model_used_longest_ago_goes_but_outlives_its_holders)
{
    model_cache *cache = model_cache_new(KIB(2600));
    get(cache, 1, false, 0);
    get(cache, 2, false, 0);
    served_model *held = model_cache_find(cache, (model_ref){"shop", 2});
    ck_assert_int_eq(found(cache, 1), 1);
    get(cache, 3, false, 0);
    ck_assert_int_eq(found(cache, 1), 1);
    ck_assert_int_eq(found(cache, 2), 0);
    ck_assert_int_eq(held->version, 2);
    served_model_release(held);

    model_cache_drop(cache, (model_ref){"shop", 0});
    ck_assert_int_eq(found(cache, 3), 0);
    model_cache_free(cache);
}
END_TEST

START_TEST(a_model_opened_before_a_rename_is_not_served_after_it)
{
    model_cache *cache = model_cache_new(MIB(10));
    get(cache, 1, true, 0);
    model_record renamed = {.name = "shop", .version = 1, .bundle = 101, .live = true, .renames = 1};
    served_model *served;
    assert_ok(model_cache_get(cache, &renamed, 0, load, &renamed, &served, &test_error));
    ck_assert_int_eq(served->renames, 1);
    served_model_release(served);
    model_cache_free(cache);
}
END_TEST

START_TEST(only_spare_models_are_reclaimed_and_only_if_that_is_enough)
{
    model_cache *cache = model_cache_new(MIB(10));
    get(cache, 1, true, 0);
    ck_assert(model_cache_reclaim(cache, 1));

    get(cache, 1, true, 0);
    ck_assert_int_eq(found(cache, 0), 1);
    get(cache, 2, false, 0);
    served_model *held = model_cache_find(cache, (model_ref){"shop", 2});
    get(cache, 3, false, 0);
    ck_assert(!model_cache_reclaim(cache, MIB(2)));
    ck_assert_int_eq(found(cache, 3), 3);
    ck_assert(model_cache_reclaim(cache, MIB(1)));
    ck_assert(found(cache, 0) == 1 && found(cache, 2) == 2 && found(cache, 3) == 0);
    served_model_release(held);
    model_cache_free(cache);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, only_spare_models_are_reclaimed_and_only_if_that_is_enough);
    tcase_add_test(tests, a_model_opened_before_a_rename_is_not_served_after_it);
    tcase_add_test(tests, a_record_from_before_a_change_is_not_remembered);
    tcase_add_test(tests, the_model_used_longest_ago_goes_but_outlives_its_holders);
}
