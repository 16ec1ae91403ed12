/* What a command buffer will do. It counts only when it is submitted, so it is written down
 * as a list of work, and run at each submission. */
#ifndef MEMPROF_APIS_VULKAN_RECORDING_H
#define MEMPROF_APIS_VULKAN_RECORDING_H

#include "apis/vulkan/layer.h"

enum point { POINT_GRAPHICS, POINT_COMPUTE, POINT_RAYS, POINTS };
enum { SET_LIMIT = 32, INDEX_INPUT = 1 << 30 };

/* Our own kinds of work_item. */
enum {
    WORK_MEMBERS = WORK_OWN_KINDS, /* a use of all that the set or framebuffer `id` leads to */
    WORK_PIPELINE,                 /* `amount` launches of the pipeline `id`, at the point `detail` */
    WORK_SECONDARY,                /* the command buffer `id` */
    WORK_TIMESTAMP,                /* written to the query `amount` */
};

struct bindings {
    uint64_t pipeline;
    uint64_t sets[SET_LIMIT];
    uint32_t set_count;
    bool noted; /* since they, or the label, last changed */
};

/* The timestamps in a primary command buffer. */
struct timestamps {
    bool enabled, started;
    bool in_pass, forbidden, suspends;
    bool has_work, resumes_first; /* a secondary buffer has these and the last too */
    uint32_t family;
    struct vector pools;
    uint32_t pools_in_use;
    uint64_t pipeline; /* the compute pipeline launched since the last timestamp */

    /* The latest submission, until its times are read. */
    struct submitter *submitter;
    struct vector intervals;
    uint64_t submitted, serial;
};

struct recording {
    struct logical_device *device;
    VkCommandBuffer handle;
    bool is_primary, simultaneous;
    struct work_list work;
    struct bindings bindings[POINTS];
    struct vector inputs; /* vertex and index buffers, by binding */
    struct timestamps timestamps;
};

/* A queue. */
struct submitter {
    struct queue *queue;
    struct work_labels labels;
    uint64_t serial;                /* of the latest submission */
    uint64_t known_ticks, known_at; /* a timestamp that does not wrap, and clock_nanos() at its submission */
    struct vector pending;          /* recordings whose times are unread */
    struct map fences;              /* the submission that each pending fence follows */
};

/* children.c */

void command_pool_created(struct logical_device *device, uint64_t handle,
                          const VkCommandPoolCreateInfo *info);
void recordings_allocated(struct logical_device *device, const VkCommandBufferAllocateInfo *info,
                          const uint64_t *made);

/* recording.c. A command buffer is used by one thread at a time, so these take no lock. */

/* NULL if there was no memory for it. begin and end accept that. */
struct recording *recording_of(struct logical_device *device, VkCommandBuffer handle);
void recording_begin(struct recording *recording, const VkCommandBufferBeginInfo *info);
void recording_end(struct recording *recording);

/* The caller holds the device's lock. */
void recording_free(struct recording *recording);

void record_label(struct recording *recording, const char *label);
void record_secondary(struct recording *recording, uint64_t handle);
void record_pipeline(struct recording *recording, VkPipelineBindPoint point, uint64_t id);
void record_sets(struct recording *recording, VkPipelineBindPoint point, uint32_t first, uint32_t count,
                 const uint64_t *sets);
void record_sets_for_stages(struct recording *recording, const struct sets_info *info);

void record_inputs(struct recording *recording, uint32_t first, uint32_t count, const uint64_t *buffers);
void record_render_pass(struct recording *recording, const VkRenderPassBeginInfo *info,
                        VkSubpassContents contents);
void record_rendering(struct recording *recording, const VkRenderingInfo *info);
void record_launch(struct recording *recording, enum point point, uint64_t arguments, uint64_t counter);

/* For work of any other engine, which needs no pipeline. */
void record_engine(struct recording *recording, const char *name, uint64_t count);

/* With no source, the data is in the command. With no bytes, it is no transfer, only a use. */
void record_copy(struct recording *recording, uint64_t from, uint64_t to, uint64_t bytes);

/* submit.c */

void submitter_found(struct logical_device *device, VkQueue handle, uint32_t family, uint32_t index);
/* One of the two lists is NULL. */
void submitter_submit(struct logical_device *device, VkQueue handle, uint32_t count,
                      const VkSubmitInfo *batches, const VkSubmitInfo2 *batches2, VkFence fence);
void submitter_presented(struct logical_device *device, VkQueue handle);
void submitter_label(struct logical_device *device, VkQueue handle, const char *label);
void submitters_clear(struct logical_device *device);

/* timing.c. Results are read only for work that the program has shown to be finished, so we
 * never wait, and never read a query that is in flight. */

void timing_begin(struct recording *recording);
/* Writes the first timestamp, before the first piece of work. */
void timing_start(struct recording *recording);
void timing_write(struct recording *recording);
void timing_begin_pass(struct recording *recording, bool takes_secondaries, bool resumes, bool suspends);
void timing_next_subpass(struct recording *recording, VkSubpassContents contents);
void timing_end_pass(struct recording *recording);
void timing_secondary(struct recording *recording, const struct recording *secondary);

/* NULL stands for every queue. */
void timing_queue_idle(struct logical_device *device, VkQueue handle);
void timing_fences_signalled(struct logical_device *device, const VkFence *fences, uint32_t count);

/* These need the device's lock. */
void timing_submitting(struct recording *recording, struct submitter *submitter);
/* Says whose work lies before a timestamp. */
void timing_interval(struct recording *recording, uint32_t query, uint32_t work);
void timing_free(struct recording *recording);

#endif
