/* Closing a socket with bytes unread resets it, and a client or proxy that is still sending then sees a
 * broken pipe in place of its refusal. So the socket stays open, unread, while they take in the reply. */
#include <fcntl.h>
#include <unistd.h>

#include "base/instant.h"
#include "server/http/internal.h"

enum { LINGER_SECONDS = 3 };

void lingering_add(lingering *l, int socket)
{
    pthread_mutex_lock(&l->lock);
    int copy = l->count < MAX_LINGERING ? fcntl(socket, F_DUPFD_CLOEXEC, 0) : -1;
    if (copy >= 0) {
        shutdown(copy, SHUT_WR);
        l->items[l->count++] = (lingerer){copy, monotonic_seconds() + LINGER_SECONDS};
    }
    pthread_mutex_unlock(&l->lock);
}

void lingering_close_due(lingering *l, double now)
{
    pthread_mutex_lock(&l->lock);
    for (size_t i = l->count; i-- > 0;) {
        if (l->items[i].until <= now) {
            close(l->items[i].socket);
            l->items[i] = l->items[--l->count];
        }
    }
    pthread_mutex_unlock(&l->lock);
}
