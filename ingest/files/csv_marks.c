#include "ingest/files/csv_marks.h"

#include "ingest/decode/local_number.h"

enum { LOOK_AHEAD_BYTES = 8 << 20 };

/* Returns whether one of its numbers could have either mark. */
static bool note_row(cut_csv_marks *marks, const cut_csv_row *row) {
    bool is_in_doubt = false;
    CUT_EACH(index, marks->columns) {
        if (row->fault || *index >= row->count) continue;
        cut_decimal_mark shown = cut_decimal_mark_of(row->fields[*index]);
        marks->has_point |= shown == CUT_MARK_POINT;
        marks->has_comma |= shown == CUT_MARK_COMMA;
        is_in_doubt |= shown == CUT_MARK_EITHER;
    }
    return is_in_doubt;
}

static bool look_for_a_mark(void *context, const cut_csv_row *row) {
    cut_csv_marks *marks = context;
    note_row(marks, row);
    return !marks->has_point && !marks->has_comma;
}

void cut_csv_marks_note(cut_csv_marks *marks, cut_csv *csv, cut_csv_row *row) {
    if (!note_row(marks, row) || marks->has_point || marks->has_comma || marks->has_looked_ahead)
        return;
    marks->has_looked_ahead = true;
    *row = cut_csv_row_copy(row, &marks->arena);
    cut_csv_look_ahead(csv, LOOK_AHEAD_BYTES, look_for_a_mark, marks);
}

char cut_csv_marks_choose(const cut_csv_marks *marks, cut_bytes number) {
    cut_decimal_mark shown = cut_decimal_mark_of(number);
    if (shown != CUT_MARK_EITHER) return shown == CUT_MARK_COMMA ? ',' : '.';
    if (marks->has_point == marks->has_comma) return 0;
    /* That other numbers have a decimal comma does not show that a point parts thousands. */
    char mark = marks->has_point ? '.' : ',';
    if (!memchr(number.bytes, mark, number.size)) return 0;
    return mark;
}

void cut_csv_marks_free(cut_csv_marks *marks) {
    free(marks->columns.items);
    cut_arena_free(&marks->arena);
}
