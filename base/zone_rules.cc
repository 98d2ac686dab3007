#include "base/zone_rules.h"

#include <absl/time/time.h>

struct cut_zone_rules {
    absl::TimeZone zone;
};

cut_zone_rules *cut_zone_rules_load(const char *path) {
    absl::TimeZone zone;
    return absl::LoadTimeZone(path, &zone) ? new cut_zone_rules{zone} : nullptr;
}

void cut_zone_rules_free(cut_zone_rules *rules) { delete rules; }

int64_t cut_zone_offset_at_utc(const cut_zone_rules *rules, int64_t utc_seconds) {
    return rules->zone.At(absl::FromUnixSeconds(utc_seconds)).offset;
}

int64_t cut_zone_offset_at_local(const cut_zone_rules *rules, int64_t local_seconds) {
    absl::CivilSecond local = absl::CivilSecond(1970) + local_seconds;
    return local_seconds - absl::ToUnixSeconds(rules->zone.At(local).pre);
}
