#include "cluster/erasure.h"

#include "graph/ownership.h"

cut_status cut_erasure_check_store(const cut_group *group, uint32_t store, const cut_erasure *what,
                                   cut_error *err) {
    if (what->kind != CUT_ERASE_ENTITIES) return CUT_OK;
    const cut_slice *entities = what->entities;
    cut_arena arena = {0};
    cut_status status = CUT_OK;
    for (size_t i = 0; status == CUT_OK && i < entities->key_count; i++) {
        cut_cell key = entities->keys[i];
        uint32_t shard = cut_key_partition(group->plan->group.partitioner, group->shards,
                                           entities->key_type, key);
        if (shard == store) continue;
        status = CUT_FAIL(err, CUT_BAD_REQUEST,
                          "%s is in shard %u, so nothing was erased; name the store %s/%s on the "
                          "worker that owns that shard",
                          cut_quote(cut_text_of_key(entities->key_type, key, &arena)).text, shard,
                          group->uri.path, cut_group_store_name(group, shard, &arena));
    }
    cut_arena_free(&arena);
    return status;
}

cut_status cut_erasure_check_whole(const cut_group *group, const cut_erasure *what,
                                   cut_error *err) {
    if (what->kind != CUT_ERASE_ENTITIES) return CUT_OK;
    CUT_EACH(node, group->plan->nodes) {
        if (cut_node_why_whole(*node) && cut_node_is_owned(*node))
            return CUT_FAIL(err, CUT_IO,
                            "the shard's rows are erased, but not those of %s, which is copied to "
                            "every worker; remove them from its source, and give the group a new "
                            "name",
                            (*node)->name);
    }
    return CUT_OK;
}
