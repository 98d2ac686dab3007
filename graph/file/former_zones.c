/* graph/file/former_zones.c: the graph of a store of format 1 may name a zone as only ICU did. */
#include "base/timestamp.h"
#include "graph/file/sections.h"

#include <stdlib.h>

static const char *const aliases[][2] = {{"ACT", "Australia/Darwin"},
                                         {"AET", "Australia/Sydney"},
                                         {"AGT", "America/Argentina/Buenos_Aires"},
                                         {"ART", "Africa/Cairo"},
                                         {"AST", "America/Anchorage"},
                                         {"BET", "America/Sao_Paulo"},
                                         {"BST", "Asia/Dhaka"},
                                         {"CAT", "Africa/Maputo"},
                                         {"CNT", "America/St_Johns"},
                                         {"CST", "America/Chicago"},
                                         {"CTT", "Asia/Shanghai"},
                                         {"EAT", "Africa/Nairobi"},
                                         {"ECT", "Europe/Paris"},
                                         {"IET", "America/Indiana/Indianapolis"},
                                         {"IST", "Asia/Kolkata"},
                                         {"JST", "Asia/Tokyo"},
                                         {"MIT", "Pacific/Apia"},
                                         {"NET", "Asia/Yerevan"},
                                         {"NST", "Pacific/Auckland"},
                                         {"PLT", "Asia/Karachi"},
                                         {"PNT", "America/Phoenix"},
                                         {"PRT", "America/Puerto_Rico"},
                                         {"PST", "America/Los_Angeles"},
                                         {"SST", "Pacific/Guadalcanal"},
                                         {"VST", "Asia/Ho_Chi_Minh"}};

/* For GMT+2, GMT+02:00 or GMT+0200. The names of tzdata have the opposite sign. */
static const char *zone_of_whole_hours(const char *name, cut_arena *arena) {
    if (strncasecmp(name, "GMT", 3) != 0 || (name[3] != '+' && name[3] != '-')) return NULL;
    char *rest = NULL;
    long hours = strtol(name + 3, &rest, 10);
    bool has_minutes = rest - name > (long)strlen("GMT+02");
    if ((has_minutes && hours % 100 != 0) || rest[strspn(rest, ":0")]) return NULL;
    return cut_arena_printf(arena, "Etc/GMT%+ld", has_minutes ? -hours / 100 : -hours);
}

bool cut_is_known_zone(const char *name) {
    cut_zone *zone = NULL;
    bool is_known = cut_zone_open(name, &zone, &(cut_error){0}) == CUT_OK;
    cut_zone_free(zone);
    return is_known;
}

const char *cut_present_name_of_zone(const char *name, cut_arena *arena) {
    if (cut_is_known_zone(name)) return name;
    for (size_t i = 0; i < CUT_COUNT_OF(aliases); i++) {
        if (strcmp(name, aliases[i][0]) == 0) return aliases[i][1];
    }
    const char *fixed = zone_of_whole_hours(name, arena);
    return fixed ? fixed : name;
}
