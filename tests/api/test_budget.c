/* Jobs, requests and open models under one --memory-limit. */
#include "support/callers.h"
#include "support/loopback.h"

#define THREE "'params': {'k': 3}"

static void restart_with_limit(service *s, size_t bytes)
{
    const char *flags[] = {"--memory-limit", textf("%zu", bytes), "--threads", "2", nullptr};
    service_stop(s);
    s->flags = arena_copy(test_arena, flags, COUNT_OF(flags), sizeof *flags);
    service_start(s);
    assert_eventually(call(s, "GET /readyz", nullptr).status == 200);
}

/* Names them m0, m1 and so on, and gives what each takes when it is open. */
static size_t train_models(service *s, size_t count, size_t rows)
{
    upload(s, "d", three_groups(rows));
    for (size_t i = 0; i < count; i++)
        train(s, textf("m%zu", i), "d", THREE);
    return (size_t)metric(s, "cache_bytes") / count;
}

static const char *digits(size_t rows, size_t columns)
{
    buffer csv = {};
    for (size_t column = 1; column <= columns; column++)
        buffer_printf(&csv, "c%zu%c", column, column < columns ? ',' : '\n');
    for (size_t cell = 1; cell <= rows * columns; cell++)
        buffer_append(&csv, (char[]){(char)('0' + cell * cell / 7 % 10), cell % columns ? ',' : '\n'}, 2);
    return text_of_buffer(&csv);
}

/* The first is known to be too large before it is loaded. The second runs out on the way, in small blocks. */
static const struct {
    size_t limit;
    const char *words;
} SHORTAGES[] = {{MIB(8), "20000 rows of 50 columns needs at least 12 MiB"},
                 {MIB(12), "would need at least"}};

START_TEST(a_job_that_cannot_fit_names_the_size_while_predictions_go_on)
{
    service *s = serve();
    train_models(s, 1, 90);
    upload(s, "wide", digits(20000, 50));
    restart_with_limit(s, SHORTAGES[_i].limit);
    caller *till = keep_calling(s, "POST /v1/models/m0/predict", ONE_POINT);
    for (int i = 0; i < 3; i++) {
        json_t *job = await_job(s, submit(s, "large", "wide", THREE));
        assert_has(job, "{'status': 'failed', 'error': {'code': 'out_of_memory'}}");
        assert_contains(text_at(job, "error.detail"), SHORTAGES[_i].words);
        assert_contains(text_at(job, "error.detail"), "--memory-limit");
    }
    stop_calling(till, "200");
    train(s, "small", "d", THREE);
    assert_eventually(metric(s, "memory_bytes") < MIB(1));
}
END_TEST

START_TEST(the_newest_models_are_warm_and_the_rest_take_turns)
{
    enum { MODELS = 12, CACHED = 8 };
    service *s = serve();
    size_t size = train_models(s, MODELS, 12000), limit = (2 * CACHED + 1) * size;
    restart_with_limit(s, limit);
    double loads = metric(s, "cache_loads_total");
    for (int i = MODELS - CACHED; i < MODELS; i++)
        expect(200, predict_point(s, textf("m%d", i)));
    ck_assert(metric(s, "cache_loads_total") == loads);

    for (int i = 0; i < 2 * MODELS; i++) {
        expect(200, predict_point(s, textf("m%d", i % MODELS)));
        ck_assert(metric(s, "cache_bytes") <= (double)limit / 2);
    }
    ck_assert(metric(s, "cache_loads_total") == loads + 2 * MODELS);
}
END_TEST

START_TEST(a_model_larger_than_the_cache_is_served)
{
    service *s = serve();
    size_t size = train_models(s, 1, 300000);
    upload(s, "few", three_groups(90));
    train(s, "small", "few", THREE);
    restart_with_limit(s, size * 19 / 10);
    for (int i = 0; i < 2; i++) {
        expect(200, predict_point(s, "small"));
        expect(200, predict_point(s, "m0"));
        double loads = metric(s, "cache_loads_total");
        assert_has(get(s, "/v1/models/m0/rows/300000"), "{'id': '300000'}");
        ck_assert(metric(s, "cache_loads_total") == loads);
    }
}
END_TEST

START_TEST(idle_models_give_way_to_a_job_and_a_busy_one_stays)
{
    service *s = serve();
    train_models(s, 8, 40000);
    upload(s, "wide", digits(20000, 50));
    restart_with_limit(s, MIB(20));
    ck_assert(metric(s, "cache_evictions_total") == 0);
    expect(200, predict_point(s, "m7"));

    train(s, "large", "wide", THREE);
    ck_assert(metric(s, "cache_evictions_total") > 0);
    double loads = metric(s, "cache_loads_total");
    expect(200, predict_point(s, "m7"));
    ck_assert(metric(s, "cache_loads_total") == loads);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_job_that_cannot_fit_names_the_size_while_predictions_go_on, 0,
                        COUNT_OF(SHORTAGES));
    tcase_add_test(tests, the_newest_models_are_warm_and_the_rest_take_turns);
    tcase_add_test(tests, a_model_larger_than_the_cache_is_served);
    tcase_add_test(tests, idle_models_give_way_to_a_job_and_a_busy_one_stays);
}
