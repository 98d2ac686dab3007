/* The time zones of base/timestamp.h. They come from the system's database, which is kept up to
 * date as governments change their clocks. */
#include "base/calendar.h"
#include "base/macros.h"
#include "base/memory.h"
#include "base/timestamp.h"
#include "base/zone_rules.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define CAPITALS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

enum { LONGEST_NAME = 64 };

static const char system_database[] = "/usr/share/zoneinfo";

struct cut_zone {
    cut_zone_rules *rules;
    bool was_used;
};

/* A name may come from a record, so it must not lead out of the database. Entries with no capital,
 * such as `localtime`, are not the same on all machines. */
static bool is_zone_name(const char *name) {
    size_t size = strspn(name, CAPITALS "abcdefghijklmnopqrstuvwxyz0123456789/_+-");
    return !name[size] && size <= LONGEST_NAME && strspn(name, CAPITALS) > 0 && !strstr(name, "//");
}

/* Abseil remembers each path that it is given, so it gets only those that are there. */
static cut_zone_rules *load_from(const char *database, const char *name) {
    char path[PATH_MAX];
    int size = snprintf(path, sizeof path, "%s/%s", database, name);
    return size < PATH_MAX && access(path, R_OK) == 0 ? cut_zone_rules_load(path) : NULL;
}

/* The wheel has a copy of the database beside the library, for systems that lack some or all. */
static cut_zone_rules *load_from_copy(const char *name) {
    Dl_info library;
    if (!dladdr(system_database, &library) || *library.dli_fname != '/') return NULL;
    char database[PATH_MAX];
    int folder_size = (int)(strrchr(library.dli_fname, '/') - library.dli_fname);
    (void)snprintf(database, sizeof database, "%.*s/zoneinfo", folder_size, library.dli_fname);
    return load_from(database, name);
}

static cut_zone_rules *load(const char *name) {
    if (!is_zone_name(name)) return NULL;
    cut_zone_rules *rules = load_from(system_database, name);
    return rules ? rules : load_from_copy(name);
}

cut_status cut_zone_open(const char *name, cut_zone **out, cut_error *err) {
    cut_zone_rules *rules = load(name);
    if (!rules)
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "unknown time zone \"%.100s\"; write a name from the system's tzdata, such "
                        "as Europe/Paris or UTC",
                        name);
    *out = cut_alloc(1, sizeof **out);
    (*out)->rules = rules;
    return CUT_OK;
}

static int64_t within_years(int64_t time_us) {
    return CUT_MIN(CUT_MAX(time_us, CUT_EARLIEST_US), CUT_LATEST_US);
}

int64_t cut_zone_to_utc(cut_zone *zone, int64_t local_us) {
    if (!zone) return local_us;
    zone->was_used = true;
    int64_t offset =
        cut_zone_offset_at_local(zone->rules, cut_floor_divide(local_us, CUT_SECOND_US));
    int64_t utc_us = local_us - offset * CUT_SECOND_US;
    return cut_timestamp_fits(local_us) ? within_years(utc_us) : utc_us;
}

int64_t cut_zone_to_local(cut_zone *zone, int64_t utc_us) {
    if (!zone) return utc_us;
    int64_t offset = cut_zone_offset_at_utc(zone->rules, cut_floor_divide(utc_us, CUT_SECOND_US));
    return within_years(utc_us + offset * CUT_SECOND_US);
}

bool cut_zone_was_used(const cut_zone *zone) { return zone && zone->was_used; }

void cut_zone_free(cut_zone *zone) {
    if (zone) cut_zone_rules_free(zone->rules);
    free(zone);
}
