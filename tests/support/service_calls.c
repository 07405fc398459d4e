/* The calls of service.h. */
#include "support/service.h"

#include <curl/curl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/random.h"

enum { POLL_MICROSECONDS = 5000 };

static size_t collect(char *bytes, size_t size, size_t count, void *into)
{
    buffer_append(into, bytes, size * count);
    return size * count;
}

reply try_call(service *s, const char *request, const char *body, const char *const *headers)
{
    int method_size = (int)strcspn(request, " ");
    struct curl_slist *sent_headers = nullptr;
    for (; headers && *headers; headers++)
        sent_headers = curl_slist_append(sent_headers, *headers);
    buffer head = {}, text = {};

    CURL *curl = curl_easy_init();
    curl_easy_setopt(curl, CURLOPT_URL, textf("http://%s%s", s->address, request + method_size + 1));
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, textf("%.*s", method_size, request));
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, sent_headers);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, collect);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &text);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, &head);
    if (body)
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body);
    reply r = {.request = request};
    if (curl_easy_perform(curl) == CURLE_OK)
        curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &r.status);
    curl_easy_cleanup(curl);
    curl_slist_free_all(sent_headers);

    r.headers = text_of_buffer(&head);
    r.text = text_of_buffer(&text);
    json_t *parsed = json_loads(r.text, JSON_REJECT_DUPLICATES, nullptr);
    r.json = parsed ? json_in(test_arena, parsed) : nullptr;
    return r;
}

reply call_with(service *s, const char *request, const char *body, const char *const *headers)
{
    reply r = try_call(s, request, body, headers);
    if (r.status == 0) {
        service_stop(s); /* If it has crashed, this tells how. */
        ck_abort_msg("%s got no whole reply", request);
    }
    return r;
}

reply call(service *s, const char *request, const char *body)
{
    return call_with(s, request, body, nullptr);
}

const char *header_of(reply r, const char *name)
{
    const char *start = textf("\r\n%s: ", name);
    const char *found = strcasestr(r.headers, start);
    if (!found)
        return nullptr;
    const char *value = found + strlen(start);
    return arena_string(test_arena, (span){value, strcspn(value, "\r")});
}

json_t *expect(long status, reply r)
{
    ck_assert_msg(r.status == status, "%s gave %ld, not %ld: %.1500s", r.request, r.status, status, r.text);
    return r.json;
}

json_t *assert_problem(reply r, long status, const char *words)
{
    json_t *problem = expect(status, r);
    ck_assert_pstr_eq(header_of(r, "Content-Type"), "application/problem+json");
    ck_assert(number_at(problem, "status") == (double)status);
    ck_assert(*text_at(problem, "title") && *text_at(problem, "code"));
    ck_assert_msg(strstr(text_at(problem, "detail"), words), "%s: no '%s' in %s", r.request, words, r.text);
    return problem;
}

json_t *get(service *s, const char *path)
{
    return expect(200, call(s, textf("GET %s", path), nullptr));
}

json_t *upload(service *s, const char *dataset, const char *body)
{
    reply r = call(s, textf("PUT /v1/datasets/%s", dataset), body);
    return expect(r.status == 200 ? 200 : 201, r);
}

const char *kmeans_spec(const char *model, const char *dataset, const char *fields)
{
    return quoted(textf("{'model': '%s', 'dataset': '%s', 'algorithm': 'kmeans'%s%s}", model, dataset,
                        *fields ? ", " : "", fields));
}

json_t *train(service *s, const char *model, const char *dataset, const char *fields)
{
    return expect(200, call(s, "POST /v1/jobs?wait=50", kmeans_spec(model, dataset, fields)));
}

const char *submit(service *s, const char *model, const char *dataset, const char *fields)
{
    reply r = call(s, "POST /v1/jobs", kmeans_spec(model, dataset, fields));
    expect(202, r);
    return header_of(r, "Location");
}

json_t *await_job(service *s, const char *job)
{
    return get(s, textf("%s?wait=50", job));
}

void await_running(service *s, const char *job)
{
    const char *status;
    while (strcmp(status = text_at(get(s, job), "status"), "queued") == 0)
        usleep(POLL_MICROSECONDS);
    ck_assert_str_eq(status, "running");
}

/* Noise, in which thousands of values of k are each slow to settle. */
const char *start_long_job(service *s, const char *model)
{
    rng r = rng_new(1, 0);
    buffer csv = {};
    buffer_append_string(&csv, "a,b,c,d,e,f,g,h\n");
    for (size_t cell = 1; cell <= 8 * 20000; cell++)
        buffer_printf(&csv, "%zu%c", rng_below(&r, 100), cell % 8 ? ',' : '\n');
    upload(s, "noise", text_of_buffer(&csv));
    const char *job = submit(s, model, "noise", "'params': {'k_min': 2, 'k_max': 4096}");
    await_running(s, job);
    return job;
}

void cancel(service *s, const char *job)
{
    assert_has(expect(200, call(s, textf("POST %s/cancel", job), nullptr)), "{'status': 'canceled'}");
}

double metric(service *s, const char *sample)
{
    const char *text = call(s, "GET /metrics", nullptr).text, *start = quoted(textf("\nkindred_%s ", sample));
    assert_contains(text, start);
    return strtod(strstr(text, start) + strlen(start), nullptr);
}

reply predict_point(service *s, const char *model)
{
    return call(s, textf("POST /v1/models/%s/predict", model), ONE_POINT);
}

const char *three_groups(size_t rows)
{
    static const double centers[3][2] = {{0, 0}, {100, 0}, {50, 90}};
    rng r = rng_new(rows, 0);
    buffer csv = {};
    buffer_append_string(&csv, "id,x,y\n");
    for (size_t id = 1; id <= rows; id++) {
        double x = centers[id % 3][0] + rng_normal(&r);
        double y = centers[id % 3][1] + rng_normal(&r);
        buffer_printf(&csv, "%zu,%.3f,%.3f\n", id, x, y);
    }
    return text_of_buffer(&csv);
}
