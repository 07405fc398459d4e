#include "ml/features/metric.h"

#include <math.h>

const char *const flat_metric_names[] = {"euclidean", "cosine", nullptr};
const char *const all_metric_names[] = {"euclidean", "cosine", "haversine", nullptr};

double metric_to_encoded(metric_kind metric, double distance)
{
    if (metric == METRIC_COSINE)
        return sqrt(2 * distance);
    if (metric == METRIC_EUCLIDEAN)
        return distance;
    double half_angle = distance / (2 * EARTH_RADIUS);
    return half_angle < M_PI_2 ? 2 * EARTH_RADIUS * sin(half_angle) : 3 * EARTH_RADIUS; /* Past any chord. */
}

double metric_from_encoded(metric_kind metric, double distance)
{
    if (metric == METRIC_COSINE)
        return distance * distance / 2;
    if (metric == METRIC_EUCLIDEAN)
        return distance;
    return 2 * EARTH_RADIUS * asin(fmin(distance / (2 * EARTH_RADIUS), 1));
}

void metric_place_on_globe(double latitude, double longitude, double out[3])
{
    double north = latitude * (M_PI / 180), east = longitude * (M_PI / 180);
    out[0] = EARTH_RADIUS * cos(north) * cos(east);
    out[1] = EARTH_RADIUS * cos(north) * sin(east);
    out[2] = EARTH_RADIUS * sin(north);
}
