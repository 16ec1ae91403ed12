#include "objects/work.h"

#include "account/enter.h"
#include "account/ops.h"
#include "account/progress.h"
#include "account/spans.h"
#include "ledger/store.h"
#include "objects/drm.h"
#include "objects/kernels.h"
#include "objects/names.h"

enum { BUSY_INTERVAL_LIMIT = 1024 };

static struct {
    struct map rows;
    bool launched, moved; /* since the last wait */
} work;

void work_start(void)
{
    memset(&work, 0, sizeof work);
    kernel_ops_start();
}

static void count_calls(uint32_t op, uint64_t calls)
{
    struct ledger_op *row = op_row(op);

    if (!op || !calls || row->kind != OP_KERNEL)
        return;
    row->calls += calls;
    if (row->ends_step)
        progress_boundary(STEP_OP);
}

uint32_t kernel_op(const char *kernel)
{
    ENTER_LOCKED(thread, OBJECTS);
    return thread ? kernel_op_named(kernel) : 0;
}

/* Numbers that a back end kept from before a fork may be past the end of the new tables. */
static uint32_t checked(enum ledger_table table, uint32_t index)
{
    return index < store_count(table) ? index : 0;
}

uint32_t label_op(uint32_t parent, const char *label)
{
    ENTER_LOCKED(thread, OBJECTS);
    if (!thread)
        return 0;

    uint32_t op = kernel_op_find(checked(TABLE_OP, parent) ? parent : thread->op, limited_name(label), 0);
    count_calls(op, 1);
    return op;
}

static uint32_t find_work(uint32_t op, uint32_t kernel, uint32_t queue)
{
    uint64_t key = hash_pair((uint64_t)op << 32 | kernel, queue);
    uint32_t row = (uint32_t)map_get(&work.rows, key);

    if (!row &&
        (row = store_add(TABLE_WORK, &(struct ledger_work){.op = op, .kernel = kernel, .queue = queue})))
        map_put(&work.rows, key, row);
    return row;
}

uint32_t work_launched(struct queue *queue, uint32_t label, struct kernel_name kernel, uint64_t count)
{
    ENTER_LOCKED(thread, OBJECTS);
    if (!thread)
        return 0;

    uint32_t name = limited_name(kernel.name);
    uint32_t op = checked(TABLE_OP, label) ? label : thread->op;
    uint32_t queue_number = queue_index(queue);

    if (!op) {
        op = kernel_op_find(0, name, limited_name(kernel.plain_name));
        count_calls(op, count);
    }

    uint32_t row = find_work(op, name, queue_number);
    if (row)
        work_row(row)->launches += count;
    if (queue_number)
        queue_row(queue_number)->launches += count;
    ADD_OWN(store.header->process.launches, count);
    work.launched |= count > 0;
    return row;
}

/* Adds an interval, and returns how much of it no earlier one covers. Results arrive nearly
 * in order, so only the latest intervals are kept; time before them counts as covered. */
static uint64_t cover(struct busy_times *busy, uint64_t start, uint64_t end)
{
    uint64_t added = ranges_include(&busy->intervals, max_u64(start, busy->horizon), end);

    if (busy->intervals.count > BUSY_INTERVAL_LIMIT)
        busy->horizon = ranges_take(&busy->intervals, ranges_from(&busy->intervals, 0)).end;
    return added;
}

/* Work cannot start before it is submitted, so the largest such difference is the best
 * estimate of how the two clocks relate. */
static uint64_t on_host_clock(struct device *device, uint64_t start, uint64_t submitted)
{
    int64_t offset = (int64_t)(submitted - store.header->process.start_nanos - start);

    if (!device->has_clock_offset || offset > device->clock_offset)
        device->clock_offset = offset;
    device->has_clock_offset = true;
    return start + (uint64_t)device->clock_offset;
}

void work_timed(struct queue *queue, uint32_t row, uint64_t start, uint64_t end, uint64_t submitted)
{
    ENTER_LOCKED(thread, OBJECTS);
    if (!thread || end < start || !queue_index(queue) || !device_index(queue->device))
        return;

    queue_row(queue->ref.row)->busy_nanos += cover(&queue->busy, start, end);
    device_row(queue->device->ref.row)->busy_nanos += cover(&queue->device->busy, start, end);
    if (checked(TABLE_WORK, row)) {
        work_row(row)->device_nanos += end - start;
        HOLD(LOCK(ACCOUNT));
        spans_offer(&(struct ledger_span){end - start, on_host_clock(queue->device, start, submitted),
                                          work_row(row)->op, row});
    }
}

void work_submitted(struct queue *queue)
{
    ENTER_LOCKED(thread, OBJECTS);
    if (thread && queue_index(queue))
        queue_row(queue->ref.row)->submits++;
}

void work_transferred(struct device *device, enum direction direction, uint64_t bytes)
{
    ENTER_LOCKED(thread, OBJECTS);
    if (thread && device_index(device)) {
        device_row(device->ref.row)->transfers[direction]++;
        device_row(device->ref.row)->transfer_bytes[direction] += bytes;
    }
}

void work_moved(struct device *device)
{
    ENTER_LOCKED(thread, OBJECTS);

    if (thread && device_index(device)) {
        device_row(device->ref.row)->moves++;
        work.moved = true;
    }
}

/* The StepRule of a wait that ends now. */
static unsigned take_wait(void)
{
    HOLD(LOCK(OBJECTS));
    unsigned rule = work.launched ? STEP_WAIT : work.moved ? STEP_MOVE_WAIT : STEP_NO_BOUNDARY;

    work.launched = work.moved = false;
    return rule;
}

void work_waited(void)
{
    ENTER(thread);
    unsigned rule = thread ? take_wait() : STEP_NO_BOUNDARY;

    if (rule != STEP_NO_BOUNDARY) {
        progress_boundary(rule);
        drm_sample(false);
    }
}

static void count_present(struct queue *queue)
{
    HOLD(LOCK(OBJECTS));
    if (queue_index(queue))
        queue_row(queue->ref.row)->presents++;
}

void work_presented(struct queue *queue)
{
    ENTER(thread);
    if (!thread)
        return;
    count_present(queue);
    progress_boundary(STEP_PRESENT);
    drm_sample(false);
}
