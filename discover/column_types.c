/* discover/column_types.c: each column gets the narrowest type that reads all its values, but
 * for a rare word among numbers. */
#include "base/number_text.h"
#include "discover/fields.h"
#include "discover/profile.h"
#include "discover/words.h"

/* Numbers this large are identifiers, and their sums would overflow. */
#define LARGEST_QUANTITY 1e15
enum { NUMBERS_FOR_EACH_STRAY = 1000 };

static const char *quoted(cut_arena *arena, const char *text) {
    return cut_arena_printf(arena, "%s", cut_quote(cut_bytes_of_text(text)).text);
}

static size_t count_dressed_numbers(const cut_profile *profile) {
    return profile->comma_numbers + profile->grouped_numbers + profile->marked_numbers;
}

static bool is_mostly_numbers(const cut_found_column *column, const cut_profile *profile) {
    return !column->has_schema && !cut_name_is_identifier(column->name) && profile->values > 0 &&
           profile->codes == 0 &&
           (profile->numbers + count_dressed_numbers(profile)) * 3 >= profile->values * 2;
}

/* The type is then chosen as if they were not there. */
static void set_strays_aside(const cut_found_column *column, cut_profile *profile) {
    size_t dressed = count_dressed_numbers(profile);
    size_t words = profile->values - profile->numbers - dressed;
    /* A 1,5 or a $5 that is as rare as the words is a slip too, and not the column's spelling. */
    size_t strays = dressed <= words ? words + dressed : words;
    if (strays == 0 || strays * NUMBERS_FOR_EACH_STRAY > profile->values ||
        !is_mostly_numbers(column, profile))
        return;
    profile->strays = strays;
    profile->values -= strays;
    if (dressed > words) return;
    profile->comma_numbers = profile->thousands = 0;
    profile->grouped_numbers = profile->marked_numbers = 0;
    for (cut_example *each = profile->sketch; each < profile->sketch + CUT_SKETCH_SLOTS; each++) {
        if (!cut_float_parse(each->text, strlen(each->text), &(double){0}))
            *each = (cut_example){0};
    }
}

static void doubt_strays(cut_found_column *column, const cut_profile *profile, cut_arena *arena) {
    if (profile->strays == 0 || column->type == CUT_STRING) return;
    CUT_DOUBT(
        arena, column->remarks,
        "%zu of its %zu values are not numbers like the rest, so their records are "
        "quarantined; `cutline rejects` lists them, and null_values can list any that mean none",
        profile->strays, profile->values + profile->strays);
}

static bool has_comma_numbers(const cut_profile *profile) {
    return profile->comma_numbers > 0 && profile->with_point == 0 &&
           profile->comma_numbers + profile->numbers == profile->values;
}

static bool has_grouped_numbers(const cut_profile *profile) {
    return profile->grouped_numbers > 0 &&
           profile->grouped_numbers + profile->numbers == profile->values;
}

/* The setting holds for a whole source, so no column may speak against it. */
static bool shows_decimal_comma(const cut_found_table *table, const cut_profile *profiles) {
    bool is_shown = false;
    for (const cut_profile *profile = profiles; profile < profiles + table->columns.count;
         profile++) {
        if (profile->with_point > 0 && profile->numbers == profile->values) return false;
        if (has_grouped_numbers(profile)) return false;
        is_shown |= has_comma_numbers(profile) && profile->comma_numbers > profile->thousands;
    }
    return is_shown && table->is_csv;
}

static void choose_number(const cut_found_table *table, cut_found_column *column,
                          const cut_profile *profile, cut_arena *arena) {
    column->is_whole = profile->whole_numbers == profile->values;
    if (profile->codes > 0) {
        column->type = CUT_STRING;
        CUT_NOTE(arena, column->remarks, "text, since a number would not keep all of its digits");
    } else if (table->has_decimal_comma && profile->with_point > 0) {
        column->type = CUT_STRING;
        CUT_DOUBT(arena, column->remarks,
                  "is read as text, since it has points and its source says decimal=comma");
    } else if (table->has_unclear_points && profile->with_point > 0) {
        column->type = CUT_STRING;
        CUT_DOUBT(
            arena, column->remarks,
            "is read as text, since its points may mark decimals or thousands; make it a "
            "float, and add ?decimal=point to the source for decimals, or else ?decimal=comma");
    } else if (column->is_whole &&
               (profile->with_point == 0 || cut_name_is_identifier(column->name))) {
        column->type = CUT_INT;
    } else {
        column->type = CUT_FLOAT;
    }
}

static void doubt_text(cut_found_column *column, const cut_profile *profile, cut_arena *arena) {
    size_t dressed = count_dressed_numbers(profile);
    if (cut_name_is_identifier(column->name) && profile->numbers * 10 < profile->values * 9) return;
    if (has_comma_numbers(profile)) {
        CUT_DOUBT(
            arena, column->remarks,
            "is read as text, since its commas may mark decimals or thousands; make it "
            "a float, and add ?decimal=comma to the source for decimals, or else ?decimal=point");
    } else if (dressed > 0 && dressed + profile->numbers == profile->values) {
        CUT_DOUBT(arena, column->remarks,
                  "is read as text, since %s is not a plain number; an annotation can `replace` "
                  "its marks and cast it",
                  quoted(arena, profile->first_text.text));
    } else if (profile->first_text.hash && profile->numbers * 3 >= profile->values * 2) {
        CUT_DOUBT(
            arena, column->remarks,
            "is read as text, since %s is not a number, though most of its values are; if that "
            "means none, list it in null_values and change the type",
            quoted(arena, profile->first_text.text));
    }
}

/* A column of nothing but "F" or "N" is more likely a code. */
static bool has_bools(const cut_profile *profile) {
    return profile->bools == profile->values && profile->numbers < profile->values &&
           (profile->bool_words > 0 || (profile->trues > 0 && profile->trues < profile->values));
}

static void choose_type(cut_found_table *table, cut_found_column *column,
                        const cut_profile *profile, cut_arena *arena) {
    if (!column->has_schema) column->type = CUT_STRING;
    if (profile->values == 0) {
        column->is_optional |= !table->is_csv && !column->has_schema;
        return;
    }
    column->example = quoted(arena, profile->first.text);
    column->is_prose = profile->with_space * 2 > profile->values;
    if (cut_choose_time_reading(table, column, profile, arena)) {
        column->type = CUT_TIMESTAMP;
        return;
    }
    column->range.least = (int64_t)CUT_MAX(CUT_MIN(profile->least, 0x1p61), -0x1p61);
    column->range.greatest = (int64_t)CUT_MAX(CUT_MIN(profile->greatest, 0x1p61), -0x1p61);
    /* Decimals are often sent as strings, so that they lose no digit. */
    bool is_decimal_text = column->type == CUT_STRING && profile->with_point == profile->values;
    /* pandas turns ids into floats as soon as one is missing. */
    if (column->has_schema && column->type == CUT_FLOAT) {
        column->is_whole = profile->whole_numbers == profile->values;
        if (column->is_whole && cut_name_is_identifier(column->name)) column->type = CUT_INT;
    }
    if (column->has_schema && !is_decimal_text) return;
    if (profile->numbers == profile->values) {
        choose_number(table, column, profile, arena);
    } else if (table->has_decimal_comma ? has_comma_numbers(profile)
                                        : table->is_csv && has_grouped_numbers(profile)) {
        column->type = CUT_FLOAT;
    } else if (has_bools(profile)) {
        column->type = CUT_BOOL;
    } else {
        doubt_text(column, profile, arena);
    }
    if (column->type == CUT_INT && profile->greatest > LARGEST_QUANTITY &&
        !cut_name_is_identifier(column->name)) {
        column->type = CUT_STRING;
        CUT_NOTE(arena, column->remarks, "text, since its numbers are too large to add up");
    }
}

static bool is_known_to_ingest(const cut_found_table *table, const cut_found_column *column,
                               size_t word) {
    return table->is_csv && word < CUT_KNOWN_NULL_WORDS && column->type != CUT_STRING;
}

bool cut_reads_as_null(const cut_found_table *table, const cut_found_column *column, size_t word) {
    CUT_EACH(listed, table->null_values) {
        if (*listed == cut_null_words[word]) return true;
    }
    return is_known_to_ingest(table, column, word);
}

/* A word among numbers or times means NULL. Among text, "NA" may be Namibia and "None" a choice. */
static void settle_null_word(cut_found_table *table, const cut_profile *profiles, size_t word,
                             cut_arena *arena) {
    const char *text = cut_null_words[word];
    bool is_plain = table->is_csv && (strcmp(text, "NULL") == 0 || strcmp(text, "\\N") == 0);
    bool is_null = is_plain;
    bool needs_listing = false;
    CUT_EACH(column, table->columns) {
        const cut_profile *profile = &profiles[column - table->columns.items];
        if (profile->null_words[word] == 0) continue;
        is_null |= column->type != CUT_STRING || is_mostly_numbers(column, profile);
        needs_listing |= !is_known_to_ingest(table, column, word);
    }
    if (is_null && needs_listing) CUT_ARENA_PUSH(arena, table->null_values, text);
    CUT_EACH(column, table->columns) {
        const cut_profile *profile = &profiles[column - table->columns.items];
        if (profile->null_words[word] == 0 || is_plain || column->type != CUT_STRING ||
            is_mostly_numbers(column, profile))
            continue;
        if (is_null) {
            CUT_DOUBT(
                arena, column->remarks,
                "has \"%s\", which is read as NULL as it is in other columns; if it is a value "
                "here, take it out of null_values",
                text);
        } else if (word < CUT_KNOWN_NULL_WORDS || strcmp(text, "null") == 0) {
            CUT_DOUBT(arena, column->remarks,
                      "has \"%s\", which is kept as text; if it means none, list it in null_values",
                      text);
        }
    }
}

/* Among semicolons, 1.250 is a thousand and more as often as it is one and a quarter. */
static bool has_unclear_points(const cut_found_table *table, const cut_profile *profiles) {
    if (!table->has_semicolons || strstr(table->source, "decimal=")) return false;
    for (size_t i = 0; i < table->columns.count; i++) {
        if (profiles[i].numbers == profiles[i].values &&
            profiles[i].with_point > profiles[i].unclear_points)
            return false;
    }
    return true;
}

static void doubt_empty_columns(cut_found_table *table, cut_arena *arena) {
    const char *names = "";
    CUT_EACH(column, table->columns) {
        if (!column->example && !column->has_schema)
            names = cut_list_with(arena, names, column->name);
    }
    if (*names && table->rows > 0)
        CUT_DOUBT(arena, table->remarks,
                  "each of these has no value in the sample, so it is read as text, or as the key "
                  "that it joins: %s",
                  names);
}

void cut_choose_types(cut_found_table *table, cut_profile *profiles, cut_arena *arena) {
    /* In a table with no bad record, a rare word is more likely a real code. */
    for (size_t i = 0; table->quarantines && i < table->columns.count; i++)
        set_strays_aside(&table->columns.items[i], &profiles[i]);
    if (shows_decimal_comma(table, profiles))
        table->has_decimal_comma |= cut_table_add_option(table, "decimal", "comma", arena);
    table->has_unclear_points = has_unclear_points(table, profiles);
    for (size_t i = 0; i < table->columns.count; i++) {
        choose_type(table, &table->columns.items[i], &profiles[i], arena);
        doubt_strays(&table->columns.items[i], &profiles[i], arena);
    }
    doubt_empty_columns(table, arena);
    for (size_t word = 0; word < CUT_NULL_WORDS; word++)
        settle_null_word(table, profiles, word, arena);
}
