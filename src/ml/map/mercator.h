/* Places on the square Web Mercator map, in 32 bits each way: about a centimetre. x runs east from the
 * antimeridian and wraps round with the type; y runs south. */
#ifndef ML_MAP_MERCATOR_H
#define ML_MAP_MERCATOR_H

#include <math.h>
#include <stdint.h>

constexpr double WORLD_SIZE = 0x1p32;

typedef struct {
    uint32_t x, y;
} spot;

static inline uint32_t mercator_x(double longitude)
{
    double turns = longitude / 360 + 0.5;
    return (uint32_t)(uint64_t)((turns - floor(turns)) * WORLD_SIZE);
}

/* The map ends near 85 degrees, and what lies beyond is on its edge. */
static inline uint32_t mercator_y(double latitude)
{
    double sine = sin(fmax(-89, fmin(latitude, 89)) * (M_PI / 180));
    double down = 0.5 - log((1 + sine) / (1 - sine)) / (4 * M_PI);
    return (uint32_t)fmax(0, fmin(down * WORLD_SIZE, UINT32_MAX));
}

static inline double mercator_longitude(uint32_t x)
{
    return (x + 0.5) / WORLD_SIZE * 360 - 180;
}

static inline double mercator_latitude(uint32_t y)
{
    return atan(sinh(M_PI * (1 - 2 * (y + 0.5) / WORLD_SIZE))) * (180 / M_PI);
}

#endif
