/* Angles, and distances on the Earth. A domain error gives NaN, and so NULL. */
#include "graph/sql/function.h"

#include <math.h>

#define EARTH_RADIUS_KM 6371.0088

static double radians(double angle) { return angle * (M_PI / 180); }
static double degrees(double angle) { return angle * (180 / M_PI); }

static double (*const functions[])(double) = {sin, cos, tan, asin, acos, atan, radians, degrees};

static bool of_one(cut_call *call, const cut_cell *in, cut_cell *out) {
    out->real = functions[call->expression->function->variant](in[0].real);
    return true;
}

static bool angle_of(cut_call *call, const cut_cell *in, cut_cell *out) {
    (void)call;
    out->real = atan2(in[0].real, in[1].real);
    return true;
}

static double haversine(double angle) { return sin(angle / 2) * sin(angle / 2); }

/* A latitude past a pole is most likely a longitude in its place. */
static bool distance_km(cut_call *call, const cut_cell *in, cut_cell *out) {
    if (fabs(in[0].real) > 90 || fabs(in[2].real) > 90)
        return cut_call_fail(
            call, "a latitude must be from -90 to 90; write distance_km(lat1, lon1, lat2, lon2)");
    double from = radians(in[0].real);
    double to = radians(in[2].real);
    double share =
        haversine(to - from) + cos(from) * cos(to) * haversine(radians(in[3].real - in[1].real));
    out->real = 2 * EARTH_RADIUS_KM * asin(sqrt(share > 1 ? 1 : share));
    return true;
}

const cut_function cut_geometry_functions[] = {
    {"sin", "f>f", of_one, .variant = 0},
    {"cos", "f>f", of_one, .variant = 1},
    {"tan", "f>f", of_one, .variant = 2},
    {"asin", "f>f", of_one, .variant = 3},
    {"acos", "f>f", of_one, .variant = 4},
    {"atan", "f>f", of_one, .variant = 5},
    {"radians", "f>f", of_one, .variant = 6},
    {"degrees", "f>f", of_one, .variant = 7},
    {"atan2", "ff>f", .each_row = angle_of},
    {"distance_km", "ffff>f", .each_row = distance_km},
    {0},
};
