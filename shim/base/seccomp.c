#include "base/seccomp.h"

#include "base/compiler.h"

#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <string.h>

#ifdef __x86_64__
#define OWN_ARCHITECTURE AUDIT_ARCH_X86_64
#else
#define OWN_ARCHITECTURE AUDIT_ARCH_AARCH64
#endif

/* The second is the kernel's own limit for one thread. */
enum { FILTER_LIMIT = 256, INSTRUCTION_LIMIT = 1 << 15 };

static struct {
    bool refuses_all;
    unsigned count, instructions_used;
    struct {
        unsigned first, length; /* the length is 0 while it does not apply */
    } filters[FILTER_LIMIT];
    struct sock_filter instructions[INSTRUCTION_LIMIT];
} installed;

struct machine {
    uint32_t a, x, memory[BPF_MEMWORDS];
};

void seccomp_refuse_all(void)
{
    PUBLISH(installed.refuses_all, true);
}

unsigned seccomp_add(const struct sock_fprog *filter)
{
    unsigned index = ADD_SHARED(installed.count, 1) - 1;
    unsigned first = ADD_SHARED(installed.instructions_used, filter->len) - filter->len;

    if (index >= FILTER_LIMIT || first + filter->len > INSTRUCTION_LIMIT) {
        seccomp_refuse_all();
        return FILTER_LIMIT;
    }
    memcpy(installed.instructions + first, filter->filter, filter->len * sizeof *filter->filter);
    installed.filters[index].first = first;
    PUBLISH(installed.filters[index].length, filter->len);
    return index;
}

void seccomp_withdraw(unsigned filter)
{
    if (filter < FILTER_LIMIT)
        PUBLISH(installed.filters[filter].length, 0);
}

static uint32_t load(const struct machine *machine, struct sock_filter step, const struct seccomp_data *call)
{
    uint32_t word = 0;

    switch (BPF_MODE(step.code)) {
    case BPF_ABS:
        if (step.k <= sizeof *call - sizeof word)
            memcpy(&word, (const char *)call + step.k, sizeof word);
        return word;
    case BPF_LEN:
        return sizeof *call;
    case BPF_MEM:
        return machine->memory[step.k % BPF_MEMWORDS];
    default:
        return step.k;
    }
}

static uint32_t calculate(unsigned operation, uint32_t a, uint32_t b)
{
    switch (operation) {
    case BPF_ADD:
        return a + b;
    case BPF_SUB:
        return a - b;
    case BPF_MUL:
        return a * b;
    case BPF_DIV:
        return b ? a / b : 0;
    case BPF_OR:
        return a | b;
    case BPF_AND:
        return a & b;
    case BPF_XOR:
        return a ^ b;
    case BPF_LSH:
        return a << b % 32;
    case BPF_RSH:
        return a >> b % 32;
    default:
        return -a;
    }
}

static uint32_t jump_length(struct sock_filter step, uint32_t a, uint32_t b)
{
    unsigned test = BPF_OP(step.code);
    bool holds = test == BPF_JEQ ? a == b : test == BPF_JGT ? a > b : test == BPF_JGE ? a >= b : (a & b) != 0;

    return test == BPF_JA ? step.k : holds ? step.jt : step.jf;
}

/* For an instruction that neither jumps nor returns. */
static void execute(struct machine *machine, struct sock_filter step, uint32_t operand,
                    const struct seccomp_data *call)
{
    unsigned class = BPF_CLASS(step.code);

    if (class == BPF_LD || class == BPF_LDX)
        *(class == BPF_LD ? &machine->a : &machine->x) = load(machine, step, call);
    else if (class == BPF_ST || class == BPF_STX)
        machine->memory[step.k % BPF_MEMWORDS] = class == BPF_ST ? machine->a : machine->x;
    else if (class == BPF_ALU)
        machine->a = calculate(BPF_OP(step.code), machine->a, operand);
    else if (BPF_MISCOP(step.code) == BPF_TAX)
        machine->x = machine->a;
    else
        machine->a = machine->x;
}

/* The kernel has not yet checked the program, so it may be any bytes. Jumps only go forwards. */
static uint32_t action_of(const struct sock_filter *steps, unsigned length, const struct seccomp_data *call)
{
    struct machine machine = {0};

    for (uint64_t at = 0; at < length; at++) {
        struct sock_filter step = steps[at];
        uint32_t operand = BPF_SRC(step.code) == BPF_X ? machine.x : step.k;

        if (BPF_CLASS(step.code) == BPF_RET)
            return (BPF_RVAL(step.code) == BPF_A ? machine.a : step.k) & SECCOMP_RET_ACTION_FULL;
        if (BPF_CLASS(step.code) == BPF_JMP)
            at += jump_length(step, machine.a, operand);
        else
            execute(&machine, step, operand, call);
    }
    return SECCOMP_RET_KILL_PROCESS;
}

static COLD bool filters_allow(long number, const long arguments[SYSTEM_CALL_ARGUMENTS])
{
    struct seccomp_data call = {.nr = (int)number, .arch = OWN_ARCHITECTURE};

    memcpy(call.args, arguments, sizeof call.args);
    for (unsigned i = 0; i < min_u64(ACQUIRE(installed.count), FILTER_LIMIT); i++) {
        unsigned length = ACQUIRE(installed.filters[i].length);
        uint32_t action = length
                              ? action_of(installed.instructions + installed.filters[i].first, length, &call)
                              : SECCOMP_RET_ALLOW;

        if (action != SECCOMP_RET_ALLOW && action != SECCOMP_RET_LOG)
            return false;
    }
    return true;
}

bool seccomp_allows(long number, const long arguments[SYSTEM_CALL_ARGUMENTS])
{
    return !ACQUIRE(installed.refuses_all) &&
           (LIKELY(!ACQUIRE(installed.count)) || filters_allow(number, arguments));
}
