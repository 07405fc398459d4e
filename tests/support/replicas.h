/* Several servers on one PostgreSQL schema, with leases of REPLICA_LEASE seconds. */
#ifndef TESTS_SUPPORT_REPLICAS_H
#define TESTS_SUPPORT_REPLICAS_H

#include "support/loopback.h"
#include "support/service.h"

enum { REPLICA_LEASE = 2 };

/* `db` is another's, or null for a new one. Webhooks may reach loopback. `flags` may be null. */
service *replica_new(const char *db, const char *const *flags);
service *replica(const char *db, const char *const *flags);

/* Asserts that a change made elsewhere makes `condition` true within the two seconds that are promised. */
#define assert_spreads(condition)                                 \
    for (double give_up = monotonic_seconds() + 2; !(condition);) \
    ck_assert_msg(pause_until(give_up), "not so within 2 s: %s", #condition)

/* Whether the reply to a request with no body has that status and holds `words`. */
bool answers(service *s, const char *request, long status, const char *words);

/* Holds work at a known step, however fast the machine. Once in a test. */
void slow_inserts(const service *s, const char *table_name, int seconds);

/* Starts a job whose model takes so long to store, and gives its path once it is running. */
const char *start_slow_job(service *s, const char *model, int seconds);

/* A socket to the server, for the wire_ functions. */
int replica_connect(const service *s);

#endif
