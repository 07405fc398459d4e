/* The files that the build compiles into the binary. */
#ifndef BASE_EMBEDDED_H
#define BASE_EMBEDDED_H

#include "base/span.h"

typedef struct {
    const char *path; /* From the repository's root. */
    span content;     /* Followed by a NUL. */
} embedded_file;

/* Sorted by path, and ended by a null path. */
extern const embedded_file embedded_files[];

#endif
