#include "discover/words.h"

#include "base/memory.h"

#include <utf8proc.h>

/* SQL cuts a name short at 63 bytes, and a prefix and a suffix are still to come. */
enum { LONGEST_NAME_BYTES = 40 };

static const char identifier_words[] = "id key code no nr num number uuid guid ref pk fk sk sku "
                                       "upc ean isbn zip zipcode postcode phone";

static bool is_in_word(utf8proc_int32_t character) {
    utf8proc_category_t category = utf8proc_category(character);
    return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_ND;
}

const char *cut_plain_name(cut_arena *arena, const char *text) {
    char name[LONGEST_NAME_BYTES + 8];
    size_t size = 0;
    utf8proc_int32_t before = ' ';
    while (*text && size < LONGEST_NAME_BYTES) {
        utf8proc_int32_t character = ' ';
        utf8proc_ssize_t bytes = utf8proc_iterate((const utf8proc_uint8_t *)text, -1, &character);
        text += CUT_MAX(bytes, 1);
        bool starts_word =
            !is_in_word(before) || (utf8proc_islower(before) && utf8proc_isupper(character));
        before = character;
        if (!is_in_word(character)) continue;
        if (starts_word && size > 0) name[size++] = '_';
        size += (size_t)utf8proc_encode_char(utf8proc_tolower(character),
                                             (utf8proc_uint8_t *)name + size);
    }
    return cut_arena_copy(arena, name, size);
}

bool cut_word_is_among(cut_bytes word, const char *words) {
    while (*words) {
        size_t size = strcspn(words, "* ");
        bool fits = words[size] == '*' ? word.size >= size : word.size == size;
        if (fits && strncasecmp(word.bytes, words, size) == 0) return true;
        words += size + strspn(words + size, "* ");
    }
    return false;
}

bool cut_name_has(const char *name, const char *words) {
    while (*name) {
        size_t size = strcspn(name, "_");
        if (cut_word_is_among((cut_bytes){name, size}, words)) return true;
        name += size + (name[size] == '_');
    }
    return false;
}

const char *cut_last_word(const char *name) {
    const char *gap = strrchr(name, '_');
    return gap ? gap + 1 : name;
}

static bool ends_with(const char *text, const char *ending) {
    size_t size = strlen(text);
    return size > strlen(ending) && strcmp(text + size - strlen(ending), ending) == 0;
}

static const char *singular(cut_arena *arena, const char *name) {
    static const char *const endings[][2] = {{"ies", "y"},   {"sses", "ss"}, {"xes", "x"},
                                             {"ches", "ch"}, {"shes", "sh"}, {"tuses", "tus"},
                                             {"ss", "ss"},   {"tus", "tus"}, {"s", ""}};
    const char *last = cut_last_word(name);
    if (strcmp(last, "people") == 0)
        return cut_arena_printf(arena, "%.*sperson", (int)(last - name), name);
    for (size_t i = 0; i < CUT_COUNT_OF(endings); i++) {
        if (ends_with(name, endings[i][0]))
            return cut_arena_printf(arena, "%.*s%s", (int)(strlen(name) - strlen(endings[i][0])),
                                    name, endings[i][1]);
    }
    return name;
}

bool cut_names_agree(const char *a, const char *b) {
    for (;; a++, b++) {
        a += *a == '_';
        b += *b == '_';
        if (*a != *b || !*a) return *a == *b;
    }
}

const char *cut_list_with(cut_arena *arena, const char *list, const char *item) {
    return *list ? cut_arena_printf(arena, "%s, %s", list, item) : item;
}

/* How many bytes at the end of a name say that it is an identifier. */
static size_t identifier_ending(const char *name) {
    const char *last = cut_last_word(name);
    if (cut_name_has(last, identifier_words)) return strlen(last);
    if (cut_name_has(last, "paid unpaid prepaid valid invalid void bid grid humid liquid fluid "
                           "solid acid hybrid rapid android aid mid kid turkey hockey monkey"))
        return 0;
    return ends_with(last, "id") ? 2 : ends_with(last, "key") ? 3 : 0;
}

bool cut_name_is_identifier(const char *name) {
    return identifier_ending(name) > 0 || strncmp(name, "id_", 3) == 0 || ends_with(name, "_by");
}

bool cut_name_is_measure(const char *name) {
    return !cut_name_is_identifier(name) &&
           cut_name_has(name, "amount* price* cost* total* qty quantity count value* score* rating "
                              "age size weight length duration distance balance cents fee* revenue "
                              "sales discount* points units seconds minutes delay");
}

bool cut_name_is_time(const char *name) {
    return ends_with(name, "date") || ends_with(name, "time") ||
           cut_name_has(name, "at on ts dt date* time* epoch unix* when day created updated "
                              "modified since");
}

const char *cut_name_stem(cut_arena *arena, const char *name) {
    if (strncmp(name, "id_", 3) == 0) return name + 3;
    size_t size = strlen(name) - identifier_ending(name);
    return cut_arena_copy(arena, name, size - (size > 0 && name[size - 1] == '_'));
}

static const char *without_filler(cut_arena *arena, const char *table) {
    const char *last = cut_last_word(table);
    bool is_filler =
        last > table && cut_name_has(last, "data dataset table tbl dim raw export master list");
    return is_filler ? cut_arena_copy(arena, table, (size_t)(last - table - 1)) : table;
}

const char *cut_table_subject(cut_arena *arena, const char *table) {
    return singular(arena, without_filler(arena, table));
}

/* Whether a name is a word cut short, as cust, dept and acct are. */
static bool abbreviates(const char *name, const char *word) {
    enum { FEWEST_LETTERS = 3, MOST_LETTERS = 5 };
    size_t size = strlen(name);
    if (size < FEWEST_LETTERS || size > MOST_LETTERS || size >= strlen(word) || *name != *word)
        return false;
    if (strncmp(name, word, FEWEST_LETTERS) != 0 && strpbrk(name + 1, "aeiou")) return false;
    for (; *name && *word; word++) name += *name == *word;
    return !*name;
}

bool cut_name_has_form_of(cut_arena *arena, const char *name, const char *word) {
    enum { SHARED_BYTES = 5 };
    while (*name) {
        size_t size = strcspn(name, "_");
        const char *own = cut_arena_copy(arena, name, size);
        if (strncmp(own, word, SHARED_BYTES) == 0 || abbreviates(own, word) ||
            abbreviates(word, own))
            return true;
        name += size + (name[size] == '_');
    }
    return false;
}

cut_naming cut_column_names_table(cut_arena *arena, const char *column, const char *table) {
    bool is_identifier = cut_name_is_identifier(column);
    /* orders_id refers to an order, but a column called orders counts them. */
    const char *stem = is_identifier ? singular(arena, cut_name_stem(arena, column)) : column;
    const char *subject = cut_table_subject(arena, table);
    /* The second is for such plurals as movies and caches. */
    if (cut_names_agree(stem, subject) ||
        cut_names_agree(cut_arena_printf(arena, "%ss", stem), without_filler(arena, table)))
        return CUT_NAMES_EXACTLY;
    const char *word = cut_last_word(stem);
    const char *whole = cut_last_word(without_filler(arena, table));
    bool is_short_for =
        is_identifier && ((strlen(word) >= 3 && strncmp(whole, word, strlen(word)) == 0) ||
                          abbreviates(whole, word));
    return is_short_for || strcmp(word, cut_last_word(subject)) == 0 ? CUT_NAMES_LOOSELY
                                                                     : CUT_NAMES_OTHER;
}

bool cut_name_is_own_key(cut_arena *arena, const char *column, const char *table) {
    if (!strchr(column, '_') && cut_name_has(column, "id uuid guid pk key")) return true;
    const char *stem = cut_name_stem(arena, column);
    cut_naming naming = cut_column_names_table(arena, column, table);
    /* parent_order_id is some other order's. */
    return cut_name_is_identifier(column) &&
           (naming == CUT_NAMES_EXACTLY || (naming == CUT_NAMES_LOOSELY && !strchr(stem, '_')));
}
