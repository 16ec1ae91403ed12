#include "objects/gpu/commands.h"

struct run {
    struct work_run base;
    struct gpu *gpu;
    uint32_t kernel; /* the op of the latest launch */
    gpu_stamp_visitor *on_stamp;
};

void gpu_record(const struct gpu_target *target, struct work_item item)
{
    HOLD(&target->runtime->lock);
    work_list_add(target->list, item);
}

static void record_launch(const struct gpu_target *target, const struct gpu_launch *launch)
{
    HOLD(&target->runtime->lock);
    work_list_add(target->list, (struct work_item){GPU_LAUNCH, .name = launch->name});
    for (uint32_t i = 0; i < launch->count; i++)
        work_list_add(target->list, (struct work_item){GPU_ARGUMENT, .id = launch->addresses[i]});
    if (!launch->sees_all)
        work_list_add(target->list, (struct work_item){GPU_UNSEEN_USE});
}

uint32_t gpu_launched(const struct gpu_target *target, const struct gpu_launch *launch)
{
    if (target->list)
        record_launch(target, launch);
    if (target->list || !target->stream)
        return 0;
    if (launch->count)
        addresses_used(launch->addresses, launch->count, (struct use){ACCESS_READ, .kernel = launch->name});
    if (!launch->sees_all)
        device_used_unseen(&target->stream->gpu->device);
    return work_launched(&target->stream->queue, 0, (struct kernel_name){launch->name}, 1);
}

static bool is_on_device(gpu_address address)
{
    uint64_t id = object_at(address);

    return id && !object_is_host_side(id);
}

/* BY_ADDRESS if it is from the host to the host. */
static enum direction direction_of(const struct gpu_copy *copy)
{
    if (copy->direction != BY_ADDRESS)
        return copy->direction;
    if (is_on_device(copy->from))
        return is_on_device(copy->to) ? DEVICE_COPY : DOWNLOAD;
    return is_on_device(copy->to) ? UPLOAD : BY_ADDRESS;
}

static bool run_copy(struct gpu *gpu, struct gpu_copy copy, struct ledger_moment named)
{
    enum direction direction = direction_of(&copy);

    addresses_used(&copy.from, 1, (struct use){ACCESS_READ, .named = named});
    addresses_used(&copy.to, 1,
                   (struct use){direction == UPLOAD ? ACCESS_UPLOAD : ACCESS_WRITE, .named = named});
    work_moved(&gpu->device);
    if (direction != BY_ADDRESS && copy.bytes)
        work_transferred(&gpu->device, direction, copy.bytes);
    return direction == DOWNLOAD || direction == BY_ADDRESS;
}

bool gpu_copied(const struct gpu_target *target, struct gpu_copy copy)
{
    if (target->list)
        gpu_record(target, (struct work_item){GPU_COPY, copy.direction, copy.from, copy.to, copy.bytes});
    return !target->list && target->stream && run_copy(target->stream->gpu, copy, (struct ledger_moment){0});
}

static void run_fill(struct gpu *gpu, gpu_address address, struct ledger_moment named)
{
    addresses_used(&address, 1, (struct use){ACCESS_WRITE, .named = named});
    work_moved(&gpu->device);
}

void gpu_filled(const struct gpu_target *target, gpu_address address)
{
    if (target->list)
        gpu_record(target, (struct work_item){GPU_FILL, .id = address});
    else if (target->stream)
        run_fill(target->stream->gpu, address, (struct ledger_moment){0});
}

void gpu_allocated_in_order(const struct gpu_target *target, const struct gpu_allocation *allocation)
{
    if (target->list && !allocation->error)
        gpu_record(target,
                   (struct work_item){GPU_ALLOCATE, .id = allocation->address,
                                      .target = (uintptr_t)allocation->gpu, .amount = allocation->bytes});
    else
        gpu_allocated(allocation);
}

void gpu_freed_in_order(const struct gpu_target *target, gpu_address address, uint64_t mark)
{
    if (target->list)
        gpu_record(target, (struct work_item){GPU_FREE, .id = address});
    else
        object_released_as_of(gpu_id(target->runtime, GPU_POINTER, address), mark);
}

/* An allocation has the same address at every launch, so it takes the place of one that is still live. */
static void run_item(struct work_run *base, const struct work_item *item, uint32_t label)
{
    struct run *run = (struct run *)base;

    switch (item->kind) {
    case GPU_LAUNCH:
        run->kernel = kernel_op(item->name);
        work_run_launch(base, label, (struct kernel_name){item->name}, 1);
        break;
    case GPU_ARGUMENT:
        addresses_used(&item->id, 1, (struct use){ACCESS_READ, run->kernel, .named = base->begun});
        break;
    case GPU_UNSEEN_USE:
        device_used_unseen(&run->gpu->device);
        break;
    case GPU_COPY:
        run_copy(run->gpu, (struct gpu_copy){item->id, item->target, item->amount, item->detail},
                 base->begun);
        break;
    case GPU_FILL:
        run_fill(run->gpu, item->id, base->begun);
        break;
    case GPU_ALLOCATE:
        gpu_allocated(
            &(struct gpu_allocation){.gpu = item->target ? (struct gpu *)(uintptr_t)item->target : run->gpu,
                                     .kind = GPU_GRAPH_MEMORY,
                                     .bytes = item->amount,
                                     .address = item->id});
        break;
    case GPU_FREE:
        object_released(gpu_id(run->gpu->runtime, GPU_POINTER, item->id));
        break;
    default:
        ASSERT(item->kind == GPU_STAMP);
        if (run->on_stamp)
            run->on_stamp(item->id, base->queue, base->work);
    }
}

uint32_t gpu_submit_list(const struct gpu_target *target, const struct work_list *list,
                         gpu_stamp_visitor *on_stamp)
{
    if (target->list && target->list != list)
        EACH(struct work_item, item, &list->items)
            work_list_add(target->list, *item);
    if (target->list || !target->stream)
        return 0;

    struct work_labels none = {0};
    struct run run = {{&target->stream->queue, &none, run_item}, target->stream->gpu, 0, on_stamp};

    work_submitted(run.base.queue);
    work_list_run(list, &run.base);
    return run.base.mixed || !run.base.work
               ? work_launched(run.base.queue, 0, (struct kernel_name){"(graph)"}, 0)
               : run.base.work;
}
