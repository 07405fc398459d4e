#include "server/app/webhooks/receivers.h"

#include "base/mem.h"
#include "server/app/webhooks/backoff.h"

/* Failures that nothing has followed for this long say little of the receiver, which may be deleted. */
constexpr int64_t FORGET_AFTER = 600 * MICROS_PER_SECOND;

struct receiver {
    receiver *next;
    size_t attempts;
    int64_t failures, rests_until;
    char webhook_id[];
};

void receivers_clear(receivers *all)
{
    while (all->first) {
        receiver *r = all->first;
        all->first = r->next;
        mem_free(r);
    }
}

receiver *receivers_begin(receivers *all, const char *webhook_id)
{
    receiver *r = all->first;
    while (r && strcmp(r->webhook_id, webhook_id) != 0)
        r = r->next;
    if (!r) {
        size_t id_size = strlen(webhook_id) + 1;
        r = mem_zeroed(1, sizeof *r + id_size);
        if (!r)
            return nullptr;
        memcpy(r->webhook_id, webhook_id, id_size);
        r->next = all->first;
        all->first = r;
    }
    r->attempts++;
    return r;
}

int64_t receiver_end(receiver *r, bool delivered, int64_t now)
{
    r->attempts--;
    r->failures = delivered ? 0 : r->failures + 1;
    r->rests_until = delivered ? 0 : now + backoff_rest(r->failures);
    return r->failures;
}

/* Gives how many are left. */
static size_t forget_idle(receivers *all, int64_t now)
{
    size_t left = 0;
    for (receiver **link = &all->first; *link;) {
        receiver *r = *link;
        if (r->attempts == 0 && (r->failures == 0 || now > r->rests_until + FORGET_AFTER)) {
            *link = r->next;
            mem_free(r);
        } else {
            link = &r->next;
            left++;
        }
    }
    return left;
}

err_code receivers_busy(receivers *all, int64_t now, arena *a, busy_webhooks *out, int64_t *until,
                        err_info *err)
{
    const char **ids = arena_array(a, forget_idle(all, now), sizeof *ids);
    if (!ids)
        return err_nomem(err);
    *out = (busy_webhooks){ids, 0};
    *until = INT64_MAX;
    for (const receiver *r = all->first; r; r = r->next) {
        bool rests = now < r->rests_until;
        if (rests && r->rests_until < *until)
            *until = r->rests_until;
        if (rests || r->attempts >= (r->failures > 0 ? 1 : RECEIVER_MOST_ATTEMPTS))
            ids[out->count++] = r->webhook_id;
    }
    return ERR_OK;
}
