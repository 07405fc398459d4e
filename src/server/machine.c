#include "server/machine.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <uv.h>

#include "base/span.h"

/* The number at `position` on a file's first line; 0 for "max", -1 or a missing file, which set no limit. */
static size_t read_limit(const char *directory, const char *name, size_t position)
{
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s/%s", directory, name) >= (int)sizeof path)
        return 0;
    FILE *file = fopen(path, "re");
    if (!file)
        return 0;
    char line[64];
    char *next = fgets(line, sizeof line, file);
    fclose(file);
    long long number = 0;
    for (size_t i = 0; next && i <= position; i++)
        number = strtoll(next, &next, 10);
    return number > 0 ? (size_t)number : 0;
}

static void limit_memory(machine *m, size_t bytes)
{
    if (bytes > 0)
        m->memory = size_min(m->memory, bytes);
}

static void limit_cores(machine *m, size_t quota, size_t period)
{
    if (quota > 0 && period > 0)
        m->cores = size_min(m->cores, size_groups(quota, period));
}

static void apply_group(machine *m, const char *group)
{
    limit_memory(m, read_limit(group, "memory.max", 0));
    limit_memory(m, read_limit(group, "memory.limit_in_bytes", 0));
    limit_cores(m, read_limit(group, "cpu.max", 0), read_limit(group, "cpu.max", 1));
    limit_cores(m, read_limit(group, "cpu.cfs_quota_us", 0), read_limit(group, "cpu.cfs_period_us", 0));
}

/* `line` is "number:controllers:/path". Version 2 names no controllers and is mounted at the root itself. */
static void apply_membership(machine *m, char *line, const char *root)
{
    strsep(&line, ":");
    const char *controllers = strsep(&line, ":");
    const char *path = strsep(&line, "\n");
    char group[PATH_MAX];
    if (!path || snprintf(group, sizeof group, "%s/%s%s/", root, controllers, path) >= (int)sizeof group)
        return;
    char *below_root = group + strlen(root);
    for (char *slash = strrchr(below_root, '/'); slash; slash = strrchr(below_root, '/')) {
        *slash = '\0';
        apply_group(m, group);
    }
}

machine machine_within_cgroups(machine whole, const char *membership, const char *root)
{
    FILE *file = fopen(membership, "re");
    if (!file)
        return whole;
    char line[PATH_MAX];
    while (fgets(line, sizeof line, file))
        apply_membership(&whole, line, root);
    fclose(file);
    return whole;
}

machine machine_available()
{
    machine whole = {.cores = uv_available_parallelism(), .memory = uv_get_total_memory()};
    return machine_within_cgroups(whole, "/proc/self/cgroup", "/sys/fs/cgroup");
}
