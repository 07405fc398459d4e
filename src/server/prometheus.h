/* Prometheus's text format. Label values are routes, statuses and models' names, none of which
 * needs escapes. */
#ifndef SERVER_PROMETHEUS_H
#define SERVER_PROMETHEUS_H

#include "base/buffer.h"

/* Goes before a metric's samples. */
static inline void metric_describe(buffer *out, const char *name, const char *type, const char *help)
{
    buffer_printf(out, "# HELP kindred_%s %s\n# TYPE kindred_%s %s\n", name, help, name, type);
}

/* A whole metric that has no labels. */
static inline void metric_write(buffer *out, const char *name, const char *type, const char *help,
                                size_t value)
{
    metric_describe(out, name, type, help);
    buffer_printf(out, "kindred_%s %zu\n", name, value);
}

#endif
