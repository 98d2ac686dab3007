/* Reads the `last`, `session` or `since` of a reduction. */
#include "base/number_text.h"
#include "graph/file/sections.h"

static cut_window_frame read_last(cut_document *document, cut_yaml value) {
    cut_word word = cut_yaml_as_word(document, value, "last");
    int64_t rows = 1;
    if (word.text && !(cut_int_parse(word.text, strlen(word.text), &rows) && rows >= 1 &&
                       rows <= CUT_MOST_LAST_ROWS))
        cut_fault(&document->faults, word.line,
                  "last takes counts of rows from 1 to %d, such as [3, 10]; for a duration, use "
                  "windows",
                  CUT_MOST_LAST_ROWS);
    return (cut_window_frame){CUT_LAST_ROWS, .rows = rows};
}

static cut_window_frame read_since(cut_document *document, cut_yaml value) {
    static const char *const units[] = {"day", "week", "month", "year", NULL};
    int choice = cut_yaml_as_choice(document, value, "since", units);
    const char *name = units[CUT_MAX(choice, 0)];
    return (cut_window_frame){CUT_THIS_PERIOD,
                              .unit = cut_calendar_unit_find((cut_bytes){name, strlen(name)})};
}

static void add_each(cut_document *document, cut_yaml value,
                     cut_window_frame (*read)(cut_document *, cut_yaml),
                     cut_window_frames *frames) {
    cut_yaml_list items = cut_yaml_as_list(document, value);
    if (value && items.count == 0)
        cut_fault(&document->faults, cut_yaml_line(value), "this list is empty; fill or remove it");
    CUT_EACH(item, items) CUT_ARENA_PUSH(document->arena, *frames, read(document, *item));
}

cut_window_frames cut_read_window_frames(cut_document *document, const cut_yaml_map *entry) {
    cut_yaml last = cut_yaml_get(entry, "last");
    cut_yaml session = cut_yaml_get(entry, "session");
    cut_yaml since = cut_yaml_get(entry, "since");
    if (!!last + !!session + !!since > 1)
        cut_fault(&document->faults, cut_yaml_line(last ? last : session),
                  "an entry takes only one of last, session and since; write an entry for each");
    if (since && (cut_yaml_get(entry, "windows") || cut_yaml_get(entry, "offset")))
        cut_fault(&document->faults, cut_yaml_line(since),
                  "since sets both ends of the window, so it takes no windows or offset");
    cut_window_frames frames = {0};
    add_each(document, last, read_last, &frames);
    add_each(document, since, read_since, &frames);
    if (session)
        CUT_ARENA_PUSH(document->arena, frames,
                       (cut_window_frame){CUT_LAST_SESSION, .gap = cut_yaml_as_duration(
                                                                document, session, "session")});
    return frames;
}
