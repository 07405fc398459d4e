#include "base/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/disk.h"
#include "base/mem.h"

constexpr size_t ALWAYS_IN_MEMORY = KIB(256);
constexpr size_t SHARED_ALLOWANCE = MIB(128);

static atomic_size_t allowance_taken;

/* Whether the spool may hold `size` bytes in memory. */
static bool take_allowance(spool *s, size_t size)
{
    if (!s->directory || size <= size_max(s->allowance, ALWAYS_IN_MEMORY))
        return true;
    size_t more = size - s->allowance;
    size_t available = size_min(SHARED_ALLOWANCE, mem_limit() / 8);
    if (size > available)
        return false;
    if (atomic_fetch_add(&allowance_taken, more) + more > available) {
        allowance_taken -= more;
        return false;
    }
    s->allowance = size;
    return true;
}

static void release_memory(spool *s)
{
    if (s->allowance > 0)
        allowance_taken -= s->allowance;
    s->allowance = 0;
    buffer_destroy(&s->memory);
}

void spool_destroy(spool *s)
{
    release_memory(s);
    if (s->on_disk)
        close(s->file);
    *s = (spool){.directory = s->directory};
}

static err_code write_all(int file, span bytes, err_info *err)
{
    TRY(disk_check_room(file, bytes.size, err));
    while (bytes.size > 0) {
        ssize_t written = write(file, bytes.data, bytes.size);
        if (written < 0 && errno != EINTR)
            return err_system(err, "keep the request's body on disk");
        if (written > 0)
            bytes = (span){bytes.data + written, bytes.size - (size_t)written};
    }
    return ERR_OK;
}

static err_code move_to_disk(spool *s, err_info *err)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/.kindred-body-XXXXXX", s->directory);
    s->file = mkostemp(path, O_CLOEXEC);
    if (s->file < 0)
        return err_system(err, "make a file for the request's body");
    unlink(path);
    s->on_disk = true;
    err_code code = write_all(s->file, buffer_span(&s->memory), err);
    release_memory(s);
    return code;
}

err_code spool_expect(spool *s, size_t size, err_info *err)
{
    if (s->on_disk)
        return ERR_OK;
    if (!take_allowance(s, size))
        return move_to_disk(s, err);
    size_t extra = size > s->size ? size - s->size : 0;
    return buffer_reserve(&s->memory, extra + SPOOL_PADDING) ? ERR_OK : err_nomem(err);
}

err_code spool_append(spool *s, span bytes, err_info *err)
{
    TRY(spool_expect(s, s->size + bytes.size, err));
    if (s->on_disk)
        TRY(write_all(s->file, bytes, err));
    else
        buffer_append(&s->memory, bytes.data, bytes.size);
    s->size += bytes.size;
    return ERR_OK;
}

err_code spool_view(const spool *s, size_t offset, size_t size, buffer *scratch, span *out, err_info *err)
{
    static const char nothing[SPOOL_PADDING];
    size = offset < s->size ? size_min(size, s->size - offset) : 0;
    if (size == 0 || !s->on_disk) {
        *out = (span){size > 0 ? s->memory.data + offset : nothing, size};
        return ERR_OK;
    }

    scratch->size = 0;
    if (!buffer_reserve(scratch, size + SPOOL_PADDING))
        return err_nomem(err);
    while (scratch->size < size) {
        size_t done = scratch->size;
        ssize_t got = pread(s->file, scratch->data + done, size - done, (off_t)(offset + done));
        if (got > 0)
            scratch->size += (size_t)got;
        else if (got == 0 || errno != EINTR)
            return err_system(err, "read the request's body from disk");
    }
    *out = buffer_span(scratch);
    return ERR_OK;
}
