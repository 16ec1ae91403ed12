/* Graphs. An executable one has its own list of commands, which counts at each launch. */
#ifndef MEMPROF_OBJECTS_GPU_GRAPHS_H
#define MEMPROF_OBJECTS_GPU_GRAPHS_H

#include "objects/gpu/commands.h"

/* Records what a node does. False if the driver would not say. */
typedef bool gpu_node_reader(const struct gpu_target *into, gpu_handle node);

/* Records all of a graph's nodes, each after those that it depends on. False if the driver would not say. */
bool gpu_graph_read(const struct gpu_target *into, gpu_handle graph, gpu_node_reader *read_node);

bool gpu_graph_was_captured(struct runtime *runtime, gpu_handle graph);

/* Gives an executable the commands of a graph: as the driver tells them, else as they were captured.
 * `read_node` is NULL if the driver is not to be asked. */
void gpu_graph_compiled(struct runtime *runtime, gpu_handle executable, gpu_handle graph,
                        gpu_node_reader *read_node);

/* A node of an executable has been given other arguments, which we do not follow. */
void gpu_graph_changed(struct runtime *runtime, gpu_handle executable);

/* For a graph or an executable. */
void gpu_graph_destroyed(struct runtime *runtime, gpu_handle graph);

/* Returns the work that its device time belongs to. */
uint32_t gpu_graph_launched(const struct gpu_target *target, gpu_handle executable);

#endif
