/* base/zone_rules.h: one file of the time zone database, as Abseil reads it. */
#ifndef CUT_BASE_ZONE_RULES_H
#define CUT_BASE_ZONE_RULES_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct cut_zone_rules cut_zone_rules;

/* NULL if it holds no zone. The path is absolute. A process reads each file only once. */
cut_zone_rules *cut_zone_rules_load(const char *path);
void cut_zone_rules_free(cut_zone_rules *rules);

/* How many seconds the clocks are ahead of UTC. Times are in seconds since 1970. A local time that
 * the clocks skip or repeat gets the offset from before that change. */
int64_t cut_zone_offset_at_utc(const cut_zone_rules *rules, int64_t utc_seconds);
int64_t cut_zone_offset_at_local(const cut_zone_rules *rules, int64_t local_seconds);

#ifdef __cplusplus
}
#endif

#endif
