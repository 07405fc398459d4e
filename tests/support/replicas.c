#include "support/replicas.h"

#include "server/http/address.h"

service *replica_new(const char *db, const char *const *flags)
{
    const char *common[] = {"--lease", textf("%d", REPLICA_LEASE), "--webhook-allow", "127.0.0.1/32"};
    size_t count = 0;
    while (flags && flags[count])
        count++;
    const char **all = arena_zeroed(test_arena, COUNT_OF(common) + count + 1, sizeof *all);
    for (size_t i = 0; i < COUNT_OF(common) + count; i++)
        all[i] = i < COUNT_OF(common) ? common[i] : flags[i - COUNT_OF(common)];

    ck_assert_msg(on_postgres(), "run this with make test-postgres");
    service *s = service_new();
    s->db = db ? db : s->db;
    s->flags = all;
    return s;
}

service *replica(const char *db, const char *const *flags)
{
    service *s = replica_new(db, flags);
    service_start(s);
    return s;
}

bool answers(service *s, const char *request, long status, const char *words)
{
    reply r = call(s, request, nullptr);
    return r.status == status && strstr(r.text, words);
}

void slow_inserts(const service *s, const char *table_name, int seconds)
{
    database_text(s->db, textf("CREATE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql AS "
                               "'BEGIN PERFORM pg_sleep(%d); RETURN NULL; END';"
                               "CREATE TRIGGER dawdle BEFORE INSERT ON %s EXECUTE FUNCTION dawdle()",
                               seconds, table_name));
}

const char *start_slow_job(service *s, const char *model, int seconds)
{
    upload(s, "d", three_groups(90));
    slow_inserts(s, "bundles", seconds);
    const char *job = submit(s, model, "d", "");
    await_running(s, job);
    return job;
}

int replica_connect(const service *s)
{
    address server;
    ck_assert(address_parse(span_of(s->address), true, &server));
    int client = socket(server.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    ck_assert(client >= 0 && connect(client, &server.any, address_size(&server)) == 0);
    return client;
}
