#include "objects/gpu/graphs.h"

#include "base/arena.h"
#include "objects/gpu/streams.h"

#include <string.h>

/* A driver lists nodes in no promised order. Nodes and edges are numbered from 1. */
struct sorting {
    size_t node_count, edge_count;
    gpu_handle *nodes, *from, *to;
    uint64_t *first_edge, *next_edge; /* of those that leave a node */
    uint64_t *waiting;                /* how many edges lead to a node from those that are not yet placed */
    uint64_t *order;
    struct map numbers;
};

static size_t words_of(const struct sorting *sorting)
{
    return 4 * (sorting->node_count + 1) + 3 * (sorting->edge_count + 1);
}

static bool make_room(struct sorting *sorting)
{
    sorting->nodes = arena_alloc(words_of(sorting) * sizeof(uint64_t));
    if (!sorting->nodes)
        return false;
    sorting->first_edge = sorting->nodes + sorting->node_count + 1;
    sorting->waiting = sorting->first_edge + sorting->node_count + 1;
    sorting->order = sorting->waiting + sorting->node_count + 1;
    sorting->from = sorting->order + sorting->node_count + 1;
    sorting->to = sorting->from + sorting->edge_count + 1;
    sorting->next_edge = sorting->to + sorting->edge_count + 1;
    return true;
}

static void link_edges(struct sorting *sorting)
{
    for (size_t node = 1; node <= sorting->node_count; node++)
        map_put(&sorting->numbers, sorting->nodes[node], node);
    for (size_t edge = sorting->edge_count; edge; edge--) {
        uint64_t from = map_get(&sorting->numbers, sorting->from[edge]);

        sorting->to[edge] = from ? map_get(&sorting->numbers, sorting->to[edge]) : 0;
        sorting->waiting[sorting->to[edge]]++;
        sorting->next_edge[edge] = sorting->first_edge[from];
        sorting->first_edge[from] = edge;
    }
    map_clear(&sorting->numbers);
}

/* Returns how many it has placed. */
static size_t sort_nodes(struct sorting *sorting)
{
    size_t placed = 0;

    link_edges(sorting);
    for (size_t node = 1; node <= sorting->node_count; node++)
        if (!sorting->waiting[node])
            sorting->order[placed++] = node;
    for (size_t done = 0; done < placed; done++)
        for (uint64_t edge = sorting->first_edge[sorting->order[done]]; edge; edge = sorting->next_edge[edge])
            if (sorting->to[edge] && --sorting->waiting[sorting->to[edge]] == 0)
                sorting->order[placed++] = sorting->to[edge];
    return placed;
}

/* A driver refuses to list edges that carry data. The nodes then stay in its own order. */
static bool ask_for_graph(const struct gpu_calls *calls, gpu_handle graph, struct sorting *sorting)
{
    size_t nodes = sorting->node_count;
    size_t edges = sorting->edge_count;

    if (edges && calls->get_edges(graph, sorting->from + 1, sorting->to + 1, &edges) != 0)
        memset(sorting->from, 0, (sorting->edge_count + 1) * sizeof *sorting->from);
    return calls->get_nodes(graph, sorting->nodes + 1, &nodes) == 0 && nodes == sorting->node_count;
}

bool gpu_graph_read(const struct gpu_target *into, gpu_handle graph, gpu_node_reader *read_node)
{
    const struct gpu_calls *calls = into->runtime->calls;
    struct sorting sorting = {.node_count = SIZE_MAX};

    if (calls->get_nodes(graph, NULL, &sorting.node_count) != 0 || sorting.node_count == SIZE_MAX)
        return false;
    if (!sorting.node_count)
        return true;
    if (calls->get_edges(graph, NULL, NULL, &sorting.edge_count) != 0)
        sorting.edge_count = 0;
    if (!make_room(&sorting))
        return false;

    bool whole = ask_for_graph(calls, graph, &sorting) && sort_nodes(&sorting) == sorting.node_count;

    for (size_t i = 0; whole && i < sorting.node_count; i++)
        whole = read_node(into, sorting.nodes[sorting.order[i]]);
    arena_free(sorting.nodes, words_of(&sorting) * sizeof(uint64_t));
    return whole;
}

bool gpu_graph_was_captured(struct runtime *runtime, gpu_handle graph)
{
    HOLD(&runtime->lock);
    return map_get(&runtime->graphs, graph) != 0;
}

static bool copy_capture(const struct gpu_target *into, gpu_handle graph)
{
    HOLD(&into->runtime->lock);
    const struct work_list *captured = map_get_pointer(&into->runtime->graphs, graph);

    work_list_reset(into->list);
    if (captured)
        gpu_submit_list(into, captured, NULL);
    return captured != NULL;
}

void gpu_graph_compiled(struct runtime *runtime, gpu_handle executable, gpu_handle graph,
                        gpu_node_reader *read_node)
{
    struct gpu_target into = {runtime, .list = ARENA_NEW(struct work_list)};

    gpu_graph_destroyed(runtime, executable);
    if (!into.list)
        return;
    if (!(read_node && gpu_graph_read(&into, graph, read_node)) && !copy_capture(&into, graph)) {
        gpu_launched(&into, &(struct gpu_launch){.name = "(graph)"});
        allocator_is_unknown("a graph's nodes");
        account_note_gap(GAP_UNKNOWN_ALLOCATOR);
    }
    HOLD(&runtime->lock);
    map_put(&runtime->graphs, executable, (uintptr_t)into.list);
}

void gpu_graph_changed(struct runtime *runtime, gpu_handle executable)
{
    HOLD(&runtime->lock);
    struct work_list *list = map_get_pointer(&runtime->graphs, executable);

    if (list && work_list_last(list) && work_list_last(list)->kind != GPU_UNSEEN_USE)
        work_list_add(list, (struct work_item){GPU_UNSEEN_USE});
}

void gpu_graph_destroyed(struct runtime *runtime, gpu_handle graph)
{
    HOLD(&runtime->lock);
    gpu_list_delete((struct work_list *)(uintptr_t)map_remove(&runtime->graphs, graph));
}

uint32_t gpu_graph_launched(const struct gpu_target *target, gpu_handle executable)
{
    HOLD(&target->runtime->lock);
    const struct work_list *list = map_get_pointer(&target->runtime->graphs, executable);

    return list ? gpu_submit_list(target, list, NULL) : 0;
}
