/* discover/borrowed_dates.c: dates a table through one that it refers to. That is right for the
 * parts of an event, as results are of a race. It would leak for rows that come long after what
 * they refer to, as reviews do after a product, so names must tell the two apart. */
#include "discover/steps.h"
#include "discover/words.h"

static const char events[] =
    "order invoice receipt basket bill sale purchase transaction transfer payment booking shipment "
    "delivery event session visit encounter admission appointment call meeting race match game "
    "round fixture trip flight ride exam inspection survey submission run request message";
static const char lasting_things[] =
    "customer user account client member person employee patient player student product item sku "
    "store shop vendor supplier seller merchant company team film movie book album song post "
    "article question thread project device plan subscription contract policy loan";
static const char sequels[] = "review rating comment vote like reply answer refund return payment "
                              "cancellation chargeback dispute complaint feedback claim";

static bool is_about(const cut_found_table *table, const char *subjects, cut_arena *arena) {
    return cut_name_has(cut_last_word(cut_table_subject(arena, table->name)), subjects);
}

/* Such a date starts a life, where `date` and `taken_on` say when something took place. */
static bool names_a_beginning(const char *name) {
    return cut_name_has(name,
                        "creat* added inserted sign* regist* join* open* hire* enrol* releas* "
                        "launch* found* establ* publi* list* install* activat* since first");
}

bool cut_table_holds_events(const cut_found_table *table, cut_arena *arena) {
    if (!table->date || table->is_dated_late || is_about(table, lasting_things, arena))
        return false;
    return is_about(table, events, arena) || !names_a_beginning(table->date->name);
}

bool cut_table_holds_sequels(const cut_found_table *table, cut_arena *arena) {
    return is_about(table, sequels, arena);
}

/* A row with no match counts at no cut, so nearly all must have one. */
static bool can_date(const cut_found_link *link, cut_arena *arena) {
    bool finds_most = link->inclusion < 0 || link->inclusion >= 0.9 || link->to->is_partial;
    const cut_found_column *column = link->parts.items[0];
    return cut_table_holds_events(link->to, arena) && link->key == link->to->keys.items &&
           finds_most && column->nulls * 10 <= link->from->rows &&
           !cut_name_has(column->name, "first last latest previous original");
}

/* Items and products may be an order's lines. */
static bool may_borrow(const cut_found_table *table, cut_arena *arena) {
    return !table->date && !cut_table_has_versions(table) &&
           !cut_table_holds_sequels(table, arena) &&
           !(is_about(table, lasting_things, arena) && !is_about(table, "item product", arena));
}

static void doubt_lack_of_date(cut_found_table *table, cut_arena *arena) {
    CUT_EACH(column, table->columns) {
        if (column->type == CUT_TIMESTAMP && !cut_is_birth_date(column)) {
            CUT_DOUBT(arena, column->remarks, "is not the date key, since %zu of %zu rows lack it",
                      column->nulls, table->rows);
        } else if (column->type != CUT_TIMESTAMP && column->example &&
                   cut_name_is_time(column->name) && !cut_is_birth_date(column)) {
            CUT_DOUBT(
                arena, column->remarks,
                "is not read as a time, since no one format fits its values, such as %s; if "
                "it is one, make it a timestamp with a `format` or a `unit`, and the date_key",
                column->example);
        }
    }
}

void cut_borrow_dates(cut_found_schema *schema) {
    CUT_EACH(link, schema->links) {
        cut_found_table *table = link->from;
        if (!may_borrow(table, schema->arena) || !can_date(link, schema->arena)) continue;
        /* A row that refers to two events is no older than the later. */
        if (table->dated_by && table->dated_by->to->span.middle >= link->to->span.middle) continue;
        table->dated_by = link;
        table->span = link->to->span;
    }
    CUT_EACH(table, schema->tables) {
        if (!cut_table_date(*table)) doubt_lack_of_date(*table, schema->arena);
    }
}
