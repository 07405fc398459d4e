/* How rows are compared. The encoder places rows so that Euclidean distance orders them as the metric does,
 * and the numeric code knows no other. */
#ifndef ML_FEATURES_METRIC_H
#define ML_FEATURES_METRIC_H

#include "base/span.h"

/* Stored in models: append only. */
typedef enum {
    METRIC_EUCLIDEAN,
    METRIC_COSINE,    /* Rows get a length of 1. */
    METRIC_HAVERSINE, /* A latitude and a longitude become a point in space, in metres. */
} metric_kind;

constexpr double EARTH_RADIUS = 6371008.8;

/* Choices for a parameter: without haversine, and with it. */
extern const char *const flat_metric_names[], *const all_metric_names[];

/* Between a distance as the user means it (1 - cosine; metres along the ground) and one between
 * encoded rows. */
double metric_to_encoded(metric_kind metric, double distance);
double metric_from_encoded(metric_kind metric, double distance);

/* The place of a latitude and a longitude in degrees, from the Earth's centre. */
void metric_place_on_globe(double latitude, double longitude, double out[3]);

#endif
