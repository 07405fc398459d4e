#include "support/callers.h"

#include <curl/curl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "support/loopback.h"

enum { STATUSES = 600, PAUSE_MICROSECONDS = 500 };

struct caller {
    const char *request;
    CURL *curl;
    pthread_t thread;
    atomic_bool stopping;
    atomic_size_t replies;
    buffer body;
    bool seen[STATUSES];     /* 0 stands for no whole reply. */
    buffer sample[STATUSES]; /* The first body with each status. */
};

static size_t collect(char *bytes, size_t size, size_t count, void *into)
{
    buffer_append(into, bytes, size * count);
    return size * count;
}

static void *call_until_stopped(void *context)
{
    caller *c = context;
    while (!c->stopping) {
        long status = 0;
        c->body.size = 0;
        if (curl_easy_perform(c->curl) == CURLE_OK)
            curl_easy_getinfo(c->curl, CURLINFO_RESPONSE_CODE, &status);
        if (!c->seen[status] && c->body.size > 0)
            buffer_append(&c->sample[status], c->body.data, c->body.size);
        c->seen[status] = true;
        c->replies++;
        usleep(PAUSE_MICROSECONDS);
    }
    return nullptr;
}

caller *keep_calling(service *s, const char *request, const char *body)
{
    int method_size = (int)strcspn(request, " ");
    caller *c = arena_zeroed(test_arena, 1, sizeof *c);
    c->request = request;
    c->curl = curl_easy_init();
    curl_easy_setopt(c->curl, CURLOPT_URL, textf("http://%s%s", s->address, request + method_size + 1));
    curl_easy_setopt(c->curl, CURLOPT_CUSTOMREQUEST, textf("%.*s", method_size, request));
    curl_easy_setopt(c->curl, CURLOPT_PROXY, "");
    curl_easy_setopt(c->curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(c->curl, CURLOPT_WRITEFUNCTION, collect);
    curl_easy_setopt(c->curl, CURLOPT_WRITEDATA, &c->body);
    if (body)
        curl_easy_setopt(c->curl, CURLOPT_POSTFIELDS, body);
    ck_assert_int_eq(pthread_create(&c->thread, nullptr, call_until_stopped, c), 0);
    await_replies(c, 1);
    return c;
}

void await_replies(caller *c, size_t count)
{
    size_t goal = c->replies + count;
    assert_eventually(c->replies >= goal);
}

void stop_calling(caller *c, const char *statuses)
{
    c->stopping = true;
    pthread_join(c->thread, nullptr);
    curl_easy_cleanup(c->curl);
    buffer_destroy(&c->body);
    for (int status = 0; status < STATUSES; status++)
        if (c->seen[status]) {
            const char *body = text_of_buffer(&c->sample[status]);
            ck_assert_msg(strstr(statuses, textf("%03d", status)), "%s gave %d: %.1500s", c->request, status,
                          body);
        }
}
