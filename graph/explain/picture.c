/* A plan as a Graphviz graph: a card for each node, and an arrow for each edge. */
#include "graph/explain/describe.h"

#include "base/process.h"

enum { MOST_FIELDS = 12, MOST_WINDOWS = 8, LONGEST_WORD_BYTES = 60 };

#define GREY "#57606a"

/* Users' text, made safe for an HTML-like label, in which Graphviz also expands backslashes. */
static void add_word(cut_buffer *out, const char *word) {
    for (const char *at = word; *at; at++) {
        unsigned char byte = (unsigned char)*at;
        if (at - word >= LONGEST_WORD_BYTES && (byte & 0xc0) != 0x80) {
            cut_buffer_add_text(out, "...");
            return;
        }
        if (byte == '\\') {
            cut_buffer_add_text(out, "\\\\");
        } else if (strchr("<>&\"[]", byte)) {
            cut_buffer_printf(out, "&#%d;", byte);
        } else {
            cut_buffer_add_byte(out, (char)(byte < ' ' ? ' ' : byte));
        }
    }
}

static void add_uses(const cut_node *node, cut_column_id id, cut_buffer *out) {
    bool is_joined = node->above && cut_ids_hold(&node->key.parts, id);
    CUT_EACH(child, node->below) is_joined |= cut_ids_hold(&(*child)->above_key.parts, id);
    cut_buffer_printf(out, "%s%s%s%s",
                      cut_ids_hold(&node->primary_key.parts, id) ? " primary key"
                      : is_joined                                ? " join key"
                                                                 : "",
                      id == node->date_key ? " date key" : "",
                      id == node->version_key ? " version key" : "",
                      id == node->known_key ? " known key" : "");
}

static void add_names(const cut_names *names, cut_name_set set, const char *before,
                      cut_buffer *out) {
    for (size_t i = 0; i < names->count; i++) {
        if (!(set & cut_name_bit(i))) continue;
        cut_buffer_add_text(out, before);
        add_word(out, names->items[i]);
    }
}

/* Keys always show, and other columns while there is room. */
static void add_columns(const cut_plan *plan, const cut_node *node, cut_buffer *out) {
    size_t count = 0;
    size_t unshown = 0;
    cut_buffer uses = {0};
    CUT_EACH(id, node->stored) {
        const cut_plan_column *column = &plan->columns.items[*id];
        if (column->kind != CUT_KIND_FIELD && column->kind != CUT_KIND_ANNOTATION) continue;
        uses.size = 0;
        add_uses(node, *id, &uses);
        if (++count > MOST_FIELDS && uses.size == 0) {
            unshown++;
            continue;
        }
        const char *name = column->name;
        size_t size = strlen(node->prefix);
        bool has_prefix = strncmp(name, node->prefix, size) == 0 && name[size] == '_';
        cut_buffer_add_text(out, "    <tr><td align=\"left\">");
        add_word(out, has_prefix ? name + size + 1 : name);
        cut_buffer_printf(out, "</td><td align=\"left\"><font color=\"" GREY "\">%s",
                          cut_type_name(column->type).text);
        add_names(&plan->tags, column->tags, " #", out);
        cut_buffer_printf(out, "</font></td><td align=\"left\">%s</td></tr>\n",
                          cut_buffer_text(&uses));
    }
    if (unshown > 0)
        cut_buffer_printf(out, "    <tr><td align=\"left\">and %zu more</td></tr>\n", unshown);
    cut_buffer_free(&uses);
}

static void begin_line(cut_buffer *out) {
    cut_buffer_add_text(out, "    <tr><td colspan=\"3\" align=\"left\" bgcolor=\"#f6f8fa\">");
}
static void end_line(cut_buffer *out) { cut_buffer_add_text(out, "</td></tr>\n"); }

/* The shortest of the windows that are longer than `after`; 0 if there is none. */
static int64_t next_window(const cut_reductions *reductions, int64_t after_us) {
    int64_t next_us = 0;
    CUT_EACH(aggregate, reductions->aggregates) {
        if (aggregate->window_us > after_us && (next_us == 0 || aggregate->window_us < next_us))
            next_us = aggregate->window_us;
    }
    return next_us;
}

static void add_reductions(const cut_reductions *reductions, const char *noun, const char *way,
                           const cut_duration *period, cut_buffer *out) {
    size_t count = reductions->outputs.count;
    if (count == 0) return;
    begin_line(out);
    cut_buffer_printf(out, "%zu %s%s", count, noun, count == 1 ? "" : "s");
    if (period && period->us > 0) cut_buffer_printf(out, ", %s %s", period->spelling, way);
    int64_t window_us = 0;
    for (int i = 0; i <= MOST_WINDOWS && (window_us = next_window(reductions, window_us)); i++)
        cut_buffer_printf(out, "%s %s", i ? "," : "; windows",
                          i < MOST_WINDOWS ? cut_duration_of(window_us).spelling : "...");
    end_line(out);
}

static void add_card(const cut_plan *plan, const cut_node *node, const char *slice,
                     cut_buffer *out) {
    static const char *const colors[] = {[CUT_PARENT] = "#ffe8a3",
                                         [CUT_REDUCED] = "#cfe5ff",
                                         [CUT_LOOKED_UP] = "#d3f1d8",
                                         [CUT_EXPANDED] = "#ecdcff"};
    cut_buffer_printf(out,
                      "  n%zu [label=<<table cellborder=\"0\" cellspacing=\"0\" cellpadding=\"3\" "
                      "color=\"" GREY "\" bgcolor=\"white\">\n"
                      "    <tr><td colspan=\"3\" bgcolor=\"%s\"><b> ",
                      node->index, colors[node->role]);
    add_word(out, node->name);
    cut_buffer_printf(out, " </b></td></tr>\n");
    add_columns(plan, node, out);
    add_reductions(&node->features, "feature", "back",
                   node->date_key == CUT_NO_COLUMN ? NULL : &plan->compute_period, out);
    add_reductions(&node->labels, "label", "ahead", &plan->label_period, out);
    if (node->readers != CUT_EVERY_NAME) {
        begin_line(out);
        cut_buffer_add_text(out, node->readers ? "roles:" : "roles: none");
        add_names(&plan->roles, node->readers, " ", out);
        end_line(out);
    }
    begin_line(out);
    bool is_whole = cut_node_why_whole(node);
    cut_buffer_printf(out, "%s%s",
                      is_whole ? "kept whole in a slice"
                      : slice  ? "sliced to "
                               : "sliced by entity",
                      slice && !is_whole ? slice : "");
    end_line(out);
    cut_buffer_add_text(out, "  </table>>]\n");
}

static void add_arrow(const cut_plan *plan, const cut_node *node, cut_buffer *out) {
    cut_buffer_printf(out, "  n%zu -> n%zu [arrowhead=%s, label=<<b>%s%s</b><br/>",
                      node->above->index, node->index,
                      node->role == CUT_LOOKED_UP ? "normal" : "crow", cut_role_name(node->role),
                      node->as_of_event ? " as of the event" : "");
    add_word(out, cut_plan_name(plan, node->above_key.id));
    cut_buffer_add_text(out, " =<br/>");
    add_word(out, cut_plan_name(plan, node->key.id));
    cut_buffer_add_text(out, ">]\n");
}

static void write_dot(const cut_plan *plan, const char *slice, cut_buffer *out) {
    cut_buffer_add_text(out, "digraph plan {\n  rankdir=LR\n"
                             "  node [shape=plain, fontname=Helvetica, fontsize=11]\n"
                             "  edge [color=\"" GREY "\", fontname=Helvetica, fontsize=10]\n");
    CUT_EACH(node, plan->nodes) {
        add_card(plan, *node, slice, out);
        if ((*node)->above) add_arrow(plan, *node, out);
    }
    cut_buffer_add_text(out, "}\n");
}

/* Graphviz is run rather than linked, so that no service carries its libraries and plugins. */
static cut_status render(const cut_buffer *dot, cut_buffer *out, cut_error *err) {
    cut_status status = cut_run_filter((char *const[]){"dot", "-Tsvg", NULL},
                                       (cut_bytes){dot->bytes, dot->size}, out, err);
    if (status != CUT_OK)
        cut_error_prefix(err, "an SVG picture needs Graphviz; install its package, graphviz, or "
                              "ask for the format dot");
    return status;
}

cut_status cut_plan_draw(const cut_plan *plan, const char *slice, bool as_svg, cut_buffer *out,
                         cut_error *err) {
    cut_buffer dot = {0};
    write_dot(plan, slice, as_svg ? &dot : out);
    cut_status status = as_svg ? render(&dot, out, err) : CUT_OK;
    cut_buffer_free(&dot);
    return status;
}
