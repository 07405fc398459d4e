/* The server behind a real nginx that includes docker/nginx.conf. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/inbox.h"
#include "support/loopback.h"
#include "support/service.h"

#define KEY "a-key-of-enough-length"
#define WITH_KEY "-H 'Authorization: Bearer " KEY "' "

/* As CSV, more than nginx takes by default, and more than its buffers hold. */
enum { ROWS = 60000 };

typedef struct {
    const char *directory, *address;
    pid_t pid;
} proxy;

static void write_file(const proxy *p, const char *name, const char *text)
{
    FILE *file = fopen(textf("%s/%s", p->directory, name), "we");
    ck_assert(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

/* One process that writes only in its own folder. The small send buffer lets a slow client hold it up. */
static void configure(const proxy *p, const service *upstream)
{
    text_of_command(textf("cd '%s' && openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes "
                          "-subj /CN=test -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem",
                          p->directory));
    write_file(p, "main.conf",
               textf("daemon off; master_process off; pid nginx.pid; error_log error.log warn;\n"
                     "events {}\n"
                     "http {\n"
                     "    access_log off;\n"
                     "    client_body_temp_path temp; proxy_temp_path temp;\n"
                     "    fastcgi_temp_path temp; scgi_temp_path temp; uwsgi_temp_path temp;\n"
                     "    upstream kindred { server %s; keepalive 32; }\n"
                     "    server {\n"
                     "        listen %s ssl sndbuf=64k;\n"
                     "        ssl_certificate cert.pem; ssl_certificate_key key.pem;\n"
                     "        include '%s/docker/nginx.conf';\n"
                     "    }\n"
                     "}\n",
                     upstream->address, p->address, KINDRED_ROOT));
}

static void stop_proxy(void *context)
{
    const proxy *p = context;
    ck_assert(kill(p->pid, SIGTERM) == 0 && waitpid(p->pid, nullptr, 0) == p->pid);
}

/* nginx writes the file once it listens. */
static bool is_listening(const proxy *p)
{
    ck_assert_msg(waitpid(p->pid, nullptr, WNOHANG) == 0, "nginx did not start");
    return access(textf("%s/nginx.pid", p->directory), F_OK) == 0;
}

static const char *free_address()
{
    inbox holder = inbox_closed();
    close(holder.socket);
    const char *address = holder.url + strlen("http://");
    return textf("%.*s", (int)strcspn(address, "/"), address);
}

static proxy *serve_behind_proxy(const char *key, const char *const *flags)
{
    service *s = service_new();
    s->key = key;
    s->flags = flags;
    service_start(s);

    proxy *p = arena_zeroed(test_arena, 1, sizeof *p);
    *p = (proxy){.directory = test_directory(), .address = free_address()};
    configure(p, s);
    write_file(p, "rows.csv", three_groups(ROWS));
    setenv("PATH", textf("%s:/usr/sbin", getenv("PATH")), 1);
    p->pid = fork();
    ck_assert(p->pid >= 0);
    if (p->pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL); /* A test that fails never gets to stop it. */
        execlp("nginx", "nginx", "-p", p->directory, "-c", "main.conf", "-e", "stderr", nullptr);
        _exit(127);
    }
    assert_eventually(is_listening(p));
    return arena_adopt(test_arena, p, stop_proxy);
}

/* `rest` is curl's further arguments, and may end in a pipe. */
static const char *curl_text(const proxy *p, const char *path, const char *rest)
{
    return text_of_command(textf("cd '%s' && curl -sS --noproxy '*' --cacert cert.pem 'https://%s%s' %s",
                                 p->directory, p->address, path, rest));
}

static json_t *curl_json(const proxy *p, const char *path, const char *rest)
{
    const char *text = curl_text(p, path, rest);
    json_t *parsed = json_loads(text, 0, nullptr);
    ck_assert_msg(parsed, "%s gave no JSON: %.1000s", path, text);
    return json_in(test_arena, parsed);
}

static json_t *train_through(const proxy *p, const char *dataset, const char *fields)
{
    return curl_json(p, "/v1/jobs?wait=50", textf(WITH_KEY "-d '%s'", kmeans_spec("m", dataset, fields)));
}

/* nginx warns of each body that it spools to a file. */
static void assert_nothing_was_buffered(const proxy *p)
{
    ck_assert_str_eq(text_of_file(textf("%s/error.log", p->directory)), "");
}

START_TEST(a_whole_session_streams_through_tls)
{
    proxy *p = serve_behind_proxy(KEY, nullptr);
    const char *all_rows = textf("{'rows': %d}", ROWS);
    assert_has(curl_json(p, "/v1/datasets/sized", WITH_KEY "-T rows.csv"), all_rows);
    assert_has(curl_json(p, "/v1/datasets/chunked", WITH_KEY "-T - <rows.csv"), all_rows);
    assert_has(train_through(p, "chunked", "'params': {'k': 3}"), "{'status': 'succeeded'}");

    json_t *predicted = curl_json(p, "/v1/models/m/predict", WITH_KEY "-d '{\"x\": 100, \"y\": 0}'");
    json_t *member = curl_json(p, "/v1/models/m/rows/1", WITH_KEY);
    ck_assert(number_at(predicted, "rows.0.cluster") == number_at(member, "cluster"));

    const char *lines = curl_text(p, "/v1/models/m/rows?format=ndjson", WITH_KEY "| (sleep 0.3; wc -l)");
    ck_assert_str_eq(lines, textf("%d\n", ROWS));
    assert_nothing_was_buffered(p);
}
END_TEST

START_TEST(escapes_in_an_id_arrive_as_they_were_sent)
{
    proxy *p = serve_behind_proxy(KEY, nullptr);
    write_file(p, "few.csv", "id,x\na/b,1\nc,2\nd,8\ne,9\n");
    assert_has(curl_json(p, "/v1/datasets/few", WITH_KEY "-T few.csv"), "{'rows': 4}");
    assert_has(train_through(p, "few", "'params': {'k': 2}"), "{'status': 'succeeded'}");
    assert_has(curl_json(p, "/v1/models/m/rows/a%2Fb", WITH_KEY), "{'id': 'a/b'}");
}
END_TEST

START_TEST(a_refused_upload_gets_the_servers_own_reason)
{
    proxy *p = serve_behind_proxy(KEY, LIST("--max-upload-size", "100K"));
    assert_has(curl_json(p, "/v1/datasets/d", "-T rows.csv"), "{'status': 401}");
    json_t *sized = curl_json(p, "/v1/datasets/d", WITH_KEY "-T rows.csv");
    assert_contains(text_at(sized, "detail"), "--max-upload-size");
    json_t *chunked = curl_json(p, "/v1/datasets/d", WITH_KEY "-T - <rows.csv");
    assert_contains(text_at(chunked, "detail"), "--max-upload-size");

    text_of_command(textf("truncate --size=1G '%s/rows.csv'", p->directory));
    for (size_t i = 0; i < 10; i++)
        assert_has(curl_json(p, "/v1/datasets/d", "-T rows.csv"), "{'status': 401}");
}
END_TEST

START_TEST(an_upload_past_the_default_limit_is_refused_as_a_problem)
{
    proxy *p = serve_behind_proxy(KEY, nullptr);
    assert_contains(text_of_command(KINDRED_BINARY " --help"), "Largest upload (default: 8G)");
    text_of_command(textf("truncate --size=%zu '%s/rows.csv'", 8 * MIB(1024) + 1, p->directory));
    json_t *problem = curl_json(p, "/v1/datasets/d", WITH_KEY "-T rows.csv");
    assert_has(problem, "{'status': 413, 'code': 'too_large'}");
    assert_contains(text_at(problem, "detail"), "client_max_body_size");
}
END_TEST

START_TEST(a_server_with_no_key_is_not_opened_up)
{
    json_t *problem = curl_json(serve_behind_proxy(nullptr, nullptr), "/v1/datasets", "");
    assert_has(problem, "{'status': 403}");
    assert_contains(text_at(problem, "detail"), "KINDRED_API_KEY");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_whole_session_streams_through_tls);
    tcase_add_test(tests, escapes_in_an_id_arrive_as_they_were_sent);
    tcase_add_test(tests, a_refused_upload_gets_the_servers_own_reason);
    tcase_add_test(tests, an_upload_past_the_default_limit_is_refused_as_a_problem);
    tcase_add_test(tests, a_server_with_no_key_is_not_opened_up);
}
