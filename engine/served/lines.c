#include "engine/served/lines.h"

#include "engine/output/format.h"
#include "engine/served/copies.h"
#include "graph/admit.h"

static void add_number(cut_buffer *out, const char *before, int64_t number) {
    cut_buffer_add_text(out, before);
    cut_json_add_value(out, CUT_INT, (cut_cell){.integer = number});
}

static void add_time(cut_buffer *out, const char *before, int64_t time_us) {
    cut_buffer_add_text(out, before);
    cut_json_add_value(out, CUT_TIMESTAMP, (cut_cell){.integer = time_us});
}

static void add_string(cut_buffer *out, const char *before, const char *text) {
    cut_buffer_add_text(out, before);
    cut_json_add_string(out, cut_bytes_of_text(text));
}

static void add_count(cut_buffer *out, const char *before, int64_t count) {
    if (count > 0) add_number(out, before, count);
}

static void add_positions(const cut_node *node, const cut_streams *streams, cut_buffer *out) {
    cut_buffer_add_text(out, ",\"next\":[");
    for (size_t i = 0; !node->shares.name && i < streams->count; i++)
        add_number(out, i == 0 ? "" : ",", streams->items[i].next);
    cut_buffer_add_byte(out, ']');
}

static void add_named_positions(const cut_store *store, const cut_node *node, const char *own_topic,
                                cut_buffer *out) {
    const cut_node_state *state = cut_store_node_state(store, node);
    cut_commit_origin origin = cut_commit_origin_of(store, node);
    add_number(out, ",\"opened\":", origin.opened_us);
    add_number(out, ",\"committed\":", origin.commit_us);
    cut_buffer_add_text(out, ",\"streams\":[");
    const char *before = "[";
    CUT_EACH(stream, state->streams) {
        if (node->shares.name || stream->is_retired || stream->next == 0 ||
            (own_topic && strcmp(stream->name, own_topic) == 0))
            continue;
        add_number(out, before, stream->source);
        add_string(out, ",", stream->name);
        add_number(out, ",", stream->number);
        add_number(out, ",", stream->next);
        add_number(out, ",", cut_stream_content(stream));
        cut_buffer_add_byte(out, ']');
        before = ",[";
    }
    add_number(out, "],\"skipped\":", cut_count_skipped(state));
    add_count(out, ",\"rejects\":", state->rejects);
}

/* The lineage is a string, since many readers of JSON would round a number so large. */
static void add_node(const cut_store *store, const cut_node *node, const cut_group_commit *group,
                     cut_buffer *out) {
    const cut_node_state *state = cut_store_node_state(store, node);
    add_string(out, node->index == 0 ? "{\"node\":" : ",{\"node\":", node->name);
    add_number(out, ",\"lineage\":\"", state->lineage.id);
    cut_buffer_add_byte(out, '"');
    group ? add_named_positions(store, node, group->own_topics[node->index], out)
          : add_positions(node, &state->streams, out);
    add_count(out, ",\"recorded\":", state->recorded);
    add_count(out, ",\"retractions\":", state->retractions);
    add_count(out, ",\"retired\":", (int64_t)cut_count_retired(&state->streams));
    add_count(out, ",\"retries\":", state->lineage.retries);
    add_count(out, ",\"erasures\":", state->lineage.erasures);
    cut_buffer_add_byte(out, '}');
}

static void add_commit(const cut_store *store, const cut_group_commit *group, cut_buffer *out) {
    const cut_plan *plan = cut_store_plan(store);
    add_time(out, "{\"commit\":", cut_store_measure(store).commit_us);
    if (group) add_number(out, ",\"shard\":", cut_joined_shard(store));
    if (group && group->caught_up_us != INT64_MIN)
        add_time(out, ",\"caught_up\":", group->caught_up_us);
    add_string(out, ",\"plan\":", plan->digest.text);
    cut_buffer_add_text(out, ",\"nodes\":[");
    CUT_EACH(node, plan->nodes) add_node(store, *node, group, out);
    cut_buffer_add_text(out, "]}\n");
}

void cut_write_commit_line(const cut_store *store, cut_buffer *out) {
    add_commit(store, NULL, out);
}

void cut_write_group_commit_line(const cut_store *joined, cut_group_commit commit,
                                 cut_buffer *out) {
    add_commit(joined, &commit, out);
}

void cut_write_served_line(const cut_served_row *row, cut_buffer *out) {
    add_time(out, "{\"served_at\":", row->served_us);
    add_time(out, ",\"cut\":", row->cut_us);
    if (row->is_of_group) add_number(out, ",\"shard\":", row->shard);
    add_count(out, ",\"journal\":", row->journal);
    if (row->key.bytes) {
        cut_buffer_add_text(out, ",\"key\":");
        cut_json_add_string(out, row->key);
    }
    if (row->role) add_string(out, ",\"role\":", row->role);
    for (size_t i = 0; i < row->columns.count; i++)
        add_string(out, i == 0 ? ",\"columns\":[" : ",", row->columns.items[i]);
    if (row->columns.count > 0) cut_buffer_add_byte(out, ']');
    if (row->request.size > 0) cut_buffer_add_text(out, ",\"request\":");
    cut_buffer_add(out, row->request.bytes, row->request.size);
    cut_buffer_add_text(out, ",\"rows\":[");
    cut_buffer_add(out, row->rows.bytes, row->rows.size);
    cut_buffer_add_text(out, "]}\n");
}

void cut_write_dropped_line(int64_t count, cut_buffer *out) {
    add_number(out, "{\"dropped\":", count);
    cut_buffer_add_text(out, "}\n");
}

void cut_write_request(const cut_plan *plan, const cut_batch *requests, size_t row,
                       cut_buffer *out) {
    const char *before = "{";
    CUT_EACH(field, cut_plan_parent(plan)->source.fields) {
        const cut_column *column = cut_batch_column(requests, field->id);
        add_string(out, before, cut_plan_name(plan, field->id));
        cut_buffer_add_byte(out, ':');
        cut_is_null(column, row) ? cut_buffer_add_text(out, "null")
                                 : cut_json_add_value(out, column->type, column->cells[row]);
        before = ",";
    }
    cut_buffer_add_byte(out, '}');
}

/* An object that is being read. A fault is noted, so that the caller checks once, at the end. */
typedef struct {
    cut_members members;
    cut_arena *arena;
    bool *is_sound;
} object;

static object open_object(cut_bytes json, cut_arena *arena, bool *is_sound) {
    object opened = {.arena = arena, .is_sound = is_sound};
    *is_sound &= cut_split_object(json, arena, &opened.members);
    return opened;
}

static cut_bytes member(const object *from, const char *name) {
    return cut_members_find(&from->members, cut_bytes_of_text(name), 0);
}

static int64_t read_integer(const object *from, cut_type type, cut_bytes json) {
    cut_cell value = {0};
    *from->is_sound &= cut_read_json_value(type, json, from->arena, &value);
    return value.integer;
}

static int64_t read_count(const object *from, const char *name) {
    cut_bytes json = member(from, name);
    int64_t count = json.size > 0 ? read_integer(from, CUT_INT, json) : 0;
    *from->is_sound &= count >= 0;
    return count;
}

/* It ends with a NUL. */
static cut_bytes read_text(const object *from, cut_bytes json) {
    cut_bytes text = {"", 0};
    *from->is_sound &= cut_read_json_string(json, from->arena, &text);
    return (cut_bytes){cut_arena_copy(from->arena, text.bytes, text.size), text.size};
}

static cut_members read_items(const object *from, const char *name) {
    cut_members items;
    *from->is_sound &= cut_split_array(member(from, name), from->arena, &items);
    return items;
}

static cut_named_stream read_stream(const object *from, cut_bytes json) {
    enum { SOURCE, NAME, NUMBER, NEXT, CONTENT, ITEMS };
    cut_members parts;
    if (!cut_split_array(json, from->arena, &parts) || parts.count != ITEMS) {
        *from->is_sound = false;
        return (cut_named_stream){0};
    }
    return (cut_named_stream){read_integer(from, CUT_INT, parts.items[SOURCE].value),
                              read_text(from, parts.items[NAME].value).bytes,
                              read_integer(from, CUT_INT, parts.items[NUMBER].value),
                              read_integer(from, CUT_INT, parts.items[NEXT].value),
                              read_integer(from, CUT_INT, parts.items[CONTENT].value)};
}

static void read_named_positions(const object *from, cut_committed_node *node) {
    node->origin = (cut_commit_origin){read_integer(from, CUT_INT, member(from, "opened")),
                                       read_integer(from, CUT_INT, member(from, "committed"))};
    node->skipped = read_integer(from, CUT_INT, member(from, "skipped"));
    node->rejects = read_count(from, "rejects");
    cut_members streams = read_items(from, "streams");
    CUT_EACH(item, streams)
        CUT_ARENA_PUSH(from->arena, node->streams, read_stream(from, item->value));
}

static cut_committed_node read_node(const object *from, bool is_of_group) {
    cut_committed_node node = {
        .lineage = {read_integer(from, CUT_INT, read_text(from, member(from, "lineage"))),
                    read_count(from, "retries"), read_count(from, "erasures")},
        .recorded = read_count(from, "recorded"),
        .retractions = read_count(from, "retractions"),
        .retired_streams = read_count(from, "retired")};
    if (is_of_group) read_named_positions(from, &node);
    cut_members positions = is_of_group ? (cut_members){0} : read_items(from, "next");
    CUT_EACH(item, positions)
        CUT_ARENA_PUSH(from->arena, node.next, read_integer(from, CUT_INT, item->value));
    return node;
}

static void read_commit(const object *from, cut_commit *out) {
    out->time_us = read_integer(from, CUT_TIMESTAMP, member(from, "commit"));
    out->is_of_group = member(from, "shard").size > 0;
    out->shard = read_count(from, "shard");
    cut_bytes caught_up = member(from, "caught_up");
    out->caught_up_us =
        caught_up.size > 0 ? read_integer(from, CUT_TIMESTAMP, caught_up) : INT64_MIN;
    cut_bytes digest = read_text(from, member(from, "plan"));
    *from->is_sound &= digest.size == sizeof out->plan.text - 1;
    if (*from->is_sound) memcpy(out->plan.text, digest.bytes, sizeof out->plan.text);
    cut_members nodes = read_items(from, "nodes");
    CUT_EACH(item, nodes) {
        object node = open_object(item->value, from->arena, from->is_sound);
        CUT_ARENA_PUSH(from->arena, out->nodes, read_node(&node, out->is_of_group));
    }
}

static void read_served(const object *from, cut_log_line *out) {
    cut_served_row *row = &out->served;
    cut_arena *arena = from->arena;
    row->served_us = read_integer(from, CUT_TIMESTAMP, member(from, "served_at"));
    row->cut_us = read_integer(from, CUT_TIMESTAMP, member(from, "cut"));
    row->shard = read_count(from, "shard");
    row->journal = read_count(from, "journal");
    row->request = member(from, "request");
    if (row->request.size > 0)
        out->request = open_object(row->request, arena, from->is_sound).members;
    if (row->request.size == 0 || member(from, "key").size > 0)
        row->key = read_text(from, member(from, "key"));
    if (member(from, "role").size > 0) row->role = read_text(from, member(from, "role")).bytes;
    cut_members names =
        member(from, "columns").size > 0 ? read_items(from, "columns") : (cut_members){0};
    CUT_EACH(name, names) CUT_ARENA_PUSH(arena, row->columns, read_text(from, name->value).bytes);
    cut_members rows = read_items(from, "rows");
    CUT_EACH(item, rows)
        CUT_ARENA_PUSH(arena, out->rows, open_object(item->value, arena, from->is_sound).members);
}

bool cut_read_log_line(cut_bytes text, cut_arena *arena, cut_log_line *out) {
    bool is_sound = true;
    object line = open_object(text, arena, &is_sound);
    *out = (cut_log_line){.kind = CUT_SERVED_LINE};
    if (member(&line, "commit").size > 0) {
        out->kind = CUT_COMMIT_LINE;
        read_commit(&line, &out->commit);
    } else if (member(&line, "dropped").size > 0) {
        out->kind = CUT_DROPPED_LINE;
        out->dropped = read_count(&line, "dropped");
        is_sound &= out->dropped <= INT32_MAX;
    } else if (member(&line, "erased").size > 0) {
        out->kind = CUT_ERASED_LINE;
        out->erasure = read_count(&line, "erased");
    } else {
        read_served(&line, out);
    }
    return is_sound;
}

/* A date that was missing is the cut, which the service took from its clock. */
bool cut_read_request(const cut_plan *plan, const cut_log_line *line, cut_arena *arena,
                      cut_batch *out) {
    static const cut_column_id places[] = {CUT_COLUMN_STREAM, CUT_COLUMN_POSITION,
                                           CUT_COLUMN_CHANGE};
    const cut_node *parent = cut_plan_parent(plan);
    cut_batch record = {.rows = 1};
    CUT_EACH(field, parent->source.fields) {
        cut_bytes json = cut_members_find(
            &line->request, cut_bytes_of_text(cut_plan_name(plan, field->id)), record.width);
        cut_column column = cut_column_of_nulls(arena, field->id, field->type, 1);
        if (!cut_json_is_null(json)) column.nulls = NULL;
        if (!column.nulls && !cut_read_json_value(field->type, json, arena, column.cells))
            return false;
        cut_batch_put(&record, column, arena);
    }
    for (size_t i = 0; i < CUT_COUNT_OF(places); i++)
        cut_batch_put(&record, cut_column_repeat(arena, places[i], CUT_INT, (cut_cell){0}, 1),
                      arena);
    cut_admitted admitted;
    cut_admit_given(plan, parent, (cut_given_rows){.now_us = line->served.cut_us}, &record, arena,
                    &admitted);
    *out = admitted.records;
    return admitted.bad_count == 0;
}
