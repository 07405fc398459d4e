/* What this process may use of the machine. libuv before 1.49 overlooks most limits of a container. */
#ifndef SERVER_MACHINE_H
#define SERVER_MACHINE_H

#include <stddef.h>

typedef struct {
    size_t cores;
    size_t memory; /* In bytes. */
} machine;

/* The hardware, narrowed by the process's affinity and its control groups. */
machine machine_available();

/* Narrows `whole` by the groups (v1 or v2) that the file `membership` lists, and by their ancestors, all of
 * which are mounted under `root`. */
machine machine_within_cgroups(machine whole, const char *membership, const char *root);

#endif
