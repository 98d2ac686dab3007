#include "state/snapshot_progress.h"

#include "base/calendar.h"
#include "base/timestamp.h"

#include <xxhash.h>

static uint64_t signature_of(const cut_schedule_spec *spec) {
    int64_t step = spec->every.months > 0 ? -spec->every.months : spec->every.duration.us;
    const int64_t times[] = {step, spec->has_first_cut, spec->first_cut_us};
    return XXH3_64bits_withSeed(spec->folder, strlen(spec->folder),
                                XXH3_64bits(times, sizeof times));
}

cut_status cut_snapshot_progress_read(const cut_writer *writer, cut_snapshot_progress *out,
                                      cut_error *err) {
    const cut_schedule_spec *spec = &cut_writer_plan(writer)->snapshots;
    cut_arena arena = {0};
    cut_notes notes;
    cut_status status = cut_writer_read_notes(writer, CUT_NOTE_SNAPSHOTS, &arena, &notes, err);
    *out = (cut_snapshot_progress){0, {INT64_MIN, INT64_MIN}};
    if (notes.count == 1 && notes.items->bytes.size == sizeof *out)
        memcpy(out, notes.items->bytes.bytes, sizeof *out);
    cut_arena_free(&arena);
    if (out->signature != signature_of(spec) && spec->has_first_cut)
        out->done_us[CUT_FEATURES] = out->done_us[CUT_LABELLED] = spec->first_cut_us - 1;
    out->signature = signature_of(spec);
    return status;
}

/* The schedule's cuts on both sides of a time, which may be the earlier one itself. */
typedef struct {
    int64_t earlier_us, later_us;
} neighbours;

/* With no `from`, months are counted from the local start of 1970. */
static int64_t monthly_cut(const cut_schedule_spec *spec, cut_zone *zone, int64_t count) {
    if (count == 0 && spec->has_first_cut) return spec->first_cut_us;
    int64_t origin_us = spec->has_first_cut ? cut_zone_to_local(zone, spec->first_cut_us) : 0;
    int64_t clock_us = cut_add_months(origin_us, count * spec->every.months);
    return cut_timestamp_fits(clock_us) ? cut_zone_to_utc(zone, clock_us) : clock_us;
}

static neighbours find_monthly_cuts(const cut_schedule_spec *spec, int64_t time_us) {
    cut_zone *zone = NULL;
    /* Planning has opened it before. */
    if (spec->zone) CUT_ASSERT(cut_zone_open(spec->zone, &zone, &(cut_error){0}) == CUT_OK);
    int64_t count = (time_us - spec->first_cut_us) / spec->every.duration.us;
    while (monthly_cut(spec, zone, count) > time_us) count--;
    while (monthly_cut(spec, zone, count + 1) <= time_us) count++;
    neighbours found = {monthly_cut(spec, zone, count), monthly_cut(spec, zone, count + 1)};
    cut_zone_free(zone);
    return found;
}

int64_t cut_schedule_first_date(const cut_plan *plan, int64_t cut_us) {
    const cut_schedule_spec *spec = &plan->snapshots;
    if (!cut_plan_has_events(plan)) return cut_us;
    return spec->every.months > 0 && cut_timestamp_fits(cut_us)
               ? find_monthly_cuts(spec, cut_us - 1).earlier_us
               : cut_us - spec->every.duration.us;
}

int64_t cut_schedule_next_cut(const cut_schedule_spec *spec, int64_t after_us) {
    if (spec->every.months > 0) return find_monthly_cuts(spec, after_us).later_us;
    int64_t every_us = spec->every.duration.us;
    int64_t origin_us = spec->has_first_cut ? spec->first_cut_us : 0;
    return origin_us + (cut_floor_divide(after_us - origin_us, every_us) + 1) * every_us;
}

int cut_schedule_kinds(const cut_plan *plan) {
    CUT_EACH(id, plan->outputs) {
        if (plan->columns.items[*id].is_label) return CUT_SNAPSHOT_KINDS;
    }
    return 1;
}

int64_t cut_snapshot_progress_oldest_cut(const cut_plan *plan,
                                         const cut_snapshot_progress *progress) {
    int64_t done_us =
        CUT_MIN(progress->done_us[CUT_FEATURES], progress->done_us[cut_schedule_kinds(plan) - 1]);
    return done_us == INT64_MIN ? CUT_LATEST_US : cut_schedule_next_cut(&plan->snapshots, done_us);
}

cut_status cut_snapshot_progress_write(cut_writer *writer, const cut_snapshot_progress *progress,
                                       cut_error *err) {
    return cut_writer_put_note(writer, CUT_NOTE_SNAPSHOTS, 0,
                               (cut_bytes){(const char *)progress, sizeof *progress}, err);
}
