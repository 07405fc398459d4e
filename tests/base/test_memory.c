/* The allocator and what is built on it. */
#include "base/dictionary.h"
#include "base/mem.h"
#include "base/pages.h"
#include "base/random.h"
#include "base/spool.h"
#include "base/team.h"
#include "support/suite.h"

START_TEST(the_limit_and_overflow_are_refused)
{
    ck_assert_ptr_null(mem_array(SIZE_MAX / 2, 4));
    mem_set_limit(mem_in_use() + MIB(8));
    void *block = mem_array(MIB(5), 1);
    ck_assert_ptr_nonnull(block);
    ck_assert_ptr_null(mem_array(MIB(5), 1));
    ck_assert_ptr_null(mem_resize(block, MIB(9), 1));
    mem_free(block);
    assert_fails(err_nomem(&test_error), ERR_NOMEM, "--memory-limit");
}
END_TEST

/* Stands for another thread, which allocates while a refusal is under way. */
static bool allocate_meanwhile(void *succeeded, size_t bytes)
{
    if (bytes > MIB(1)) {
        void *block = mem_array(100, 1);
        *(bool *)succeeded = block != nullptr;
        mem_free(block);
    }
    return false;
}

START_TEST(a_block_that_is_refused_fails_no_other)
{
    bool succeeded = false;
    mem_set_limit(MIB(8));
    void *held = mem_array(MIB(5), 1);
    mem_set_reclaimer(allocate_meanwhile, &succeeded);
    ck_assert_ptr_null(mem_array(MIB(5), 1));
    ck_assert(succeeded);
    mem_free(held);
}
END_TEST

static err_code take_small_blocks(void *a, err_info *err)
{
    while (arena_array(a, KIB(20), 1))
        continue;
    return err_nomem(err);
}

START_TEST(background_work_leaves_room_for_requests)
{
    mem_set_limit(MIB(8));
    assert_fails(run_in_background(take_small_blocks, arena_child(test_arena), &test_error), ERR_NOMEM,
                 "9 MiB");
    ck_assert_ptr_nonnull(arena_array(test_arena, KIB(400), 1));
}
END_TEST

START_TEST(pages_that_are_used_again_never_overlap)
{
    struct {
        char *start;
        size_t size;
    } held[6] = {};
    rng random = rng_new(1, 0);
    for (size_t step = 0; step < 60; step++) {
        size_t i = rng_below(&random, COUNT_OF(held)), size = HUGE_PAGE + rng_below(&random, 1500) * PAGE;
        for (size_t at = 0; at < held[i].size; at += MIB(1))
            ck_assert_int_eq(held[i].start[at], (char)(i + 1));
        if (held[i].start)
            pages_give_back(held[i].start, held[i].size);
        held[i].start = pages_take(size, true);
        held[i].size = size;
        for (size_t at = 0; at < size; at += MIB(1)) {
            ck_assert_int_eq(held[i].start[at], 0);
            held[i].start[at] = (char)(i + 1);
        }
    }
    pages_give_back(held[0].start, held[0].size);
    pages_release(60);
    ck_assert_uint_gt(pages_spare(), 0);
    pages_release(0);
    ck_assert_uint_eq(pages_spare(), 0);
}
END_TEST

START_TEST(an_array_keeps_its_items_as_it_grows)
{
    size_t *items = nullptr, count = 0;
    for (size_t wanted = 1; wanted < 3000000; wanted = wanted * 3 + 1) {
        items = arena_resize(test_arena, items, count, wanted, sizeof *items);
        ck_assert_ptr_nonnull(items);
        for (; count < wanted; count++)
            items[count] = count;
    }
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        kept += items[i] == i;
    ck_assert_uint_eq(kept, count);
    ck_assert_uint_eq((uintptr_t)items % 64, 0);
    ck_assert_uint_ge(arena_size(test_arena), count * sizeof *items);
}
END_TEST

START_TEST(a_child_goes_early_or_with_its_parent)
{
    arena *early = arena_child(test_arena), *late = arena_child(test_arena);
    ck_assert(arena_array(early, MIB(4), 1) && arena_array(late, MIB(1), 1));
    arena_free(early);
    ck_assert_uint_lt(mem_in_use(), MIB(2));
    ck_assert_uint_gt(arena_size(test_arena), MIB(1));
}
END_TEST

static err_code number_keys([[maybe_unused]] void *context, arena *a, err_info *err)
{
    dictionary *d = dictionary_new(a, 0);
    for (size_t i = 0; d && i < 6000; i++) {
        size_t key = i % 3000, number = dictionary_add(d, (span){(char *)&key, sizeof key});
        if (number == NOT_FOUND)
            return err_nomem(err);
        if (number != key || memcmp(dictionary_key(d, number).data, &key, sizeof key) != 0)
            return err_set(err, ERR_INTERNAL, "key %zu has number %zu", key, number);
    }
    ck_assert(!d || (dictionary_count(d) == 3000 && dictionary_find(d, span_of("")) == NOT_FOUND));
    return arena_status(a, err);
}

START_TEST(a_dictionary_numbers_keys_in_order)
{
    fail_each_allocation(number_keys, nullptr);
}
END_TEST

START_TEST(a_spool_reads_the_same_from_memory_and_disk)
{
    mem_set_limit(MIB(8));
    spool s = {.directory = test_directory()};
    buffer scratch = {};
    for (uint32_t i = 0; i < 1000; i++) {
        uint32_t piece[1000] = {i};
        span seen;
        assert_ok(spool_append(&s, (span){(char *)piece, sizeof piece}, &test_error));
        assert_ok(spool_view(&s, i / 2 * sizeof piece, sizeof i, &scratch, &seen, &test_error));
        ck_assert_mem_eq(seen.data, &(uint32_t){i / 2}, sizeof i);
        ck_assert(i > 10 || !s.on_disk);
    }
    ck_assert(s.on_disk);
    buffer_destroy(&scratch);
    spool_destroy(&s);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_limit_and_overflow_are_refused);
    tcase_add_test(tests, a_block_that_is_refused_fails_no_other);
    tcase_add_test(tests, background_work_leaves_room_for_requests);
    tcase_add_test(tests, pages_that_are_used_again_never_overlap);
    tcase_add_test(tests, an_array_keeps_its_items_as_it_grows);
    tcase_add_test(tests, a_child_goes_early_or_with_its_parent);
    tcase_add_test(tests, a_dictionary_numbers_keys_in_order);
    tcase_add_test(tests, a_spool_reads_the_same_from_memory_and_disk);
}
