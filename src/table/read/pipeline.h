/* Reads a text's blocks on all of the team's threads, and hands them on in order. */
#ifndef TABLE_READ_PIPELINE_H
#define TABLE_READ_PIPELINE_H

#include "table/read/block.h"

/* A block with what was made of it. It is valid until its `take` returns. */
typedef struct {
    block block;
    buffer bytes;   /* For `prepare` to fill; empty at first. */
    void *prepared; /* For `prepare` to set, in the block's arena. */
} parcel;

typedef struct {
    void *context;

    /* Runs on many threads at once, also on blocks that are then dropped. It may be null. */
    err_code (*prepare)(const void *context, parcel *p, err_info *err);

    /* Runs one call at a time, in the order of the text. Setting `stop` ends the run without an error. */
    err_code (*take)(void *context, const parcel *p, bool *stop, err_info *err);
} block_consumer;

/* Holds one block a thread. It enforces the limit on rows, and an error comes from the first faulty block.
 * The first run that reaches the end warns of the odd rows. */
[[nodiscard]] err_code pipeline_run(reading *r, block_consumer consumer, err_info *err);

#endif
