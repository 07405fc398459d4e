/* The algorithm `segments`: k-means on tamed features, from a table of customers or from order lines. */
#ifndef ML_SEGMENTS_SEGMENTS_H
#define ML_SEGMENTS_SEGMENTS_H

#include "ml/features/encoder.h"
#include "ml/kmeans/kmeans.h"
#include "ml/neighbors/neighbors.h"
#include "ml/segments/orders.h"
#include "ml/segments/taming.h"

extern const ml_algorithm segments_algorithm;

/* The rest is shared by the algorithm's own files. */

#define SEGMENT_CENTERS "_centers"

typedef struct {
    size_t k;
    order_params orders;
} segments_params;

/* fit.c */
[[nodiscard]] err_code segments_fit(ml_training *training, err_info *err);

/* model.c */

typedef struct {
    taming taming;
    encoder encoder;
    const center_set *centers;
    const order_model *orders;      /* null unless it was trained on order lines, */
    const recommender *recommender; /* and with items. */
    const table *customers;
    const neighbor_index *positions; /* The customers' encoded features. */
} segments_model;

[[nodiscard]] err_code segments_open(ml_opening *opening, err_info *err);
[[nodiscard]] err_code segments_predict(const void *state, const ml_question *question, table *answers,
                                        err_info *err);

/* views.c */
enum { SEGMENT_VIEWS = 3 };
extern const ml_view segment_views[SEGMENT_VIEWS];

#endif
