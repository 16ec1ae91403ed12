/* A plugin of qemu's that prints how many instructions a program with one thread ran. Debian has no header
 * for it. */
#include <stdint.h>
#include <stdio.h>

size_t qemu_plugin_tb_n_insns(const void *block);
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*translated)(uint64_t id, void *block));
void qemu_plugin_register_vcpu_tb_exec_cb(void *block, void (*ran)(unsigned cpu, void *data), int flags,
                                          void *data);
void qemu_plugin_register_atexit_cb(uint64_t id, void (*ended)(uint64_t id, void *data), void *data);

int qemu_plugin_version = 1;
static uintptr_t instructions;

static void count(unsigned cpu, void *length)
{
    (void)cpu;
    instructions += (uintptr_t)length;
}

static void watch(uint64_t id, void *block)
{
    (void)id;
    qemu_plugin_register_vcpu_tb_exec_cb(block, count, 0, (void *)qemu_plugin_tb_n_insns(block));
}

static void print(uint64_t id, void *data)
{
    (void)id, (void)data;
    printf("%zu\n", (size_t)instructions);
    fflush(stdout);
}

int qemu_plugin_install(uint64_t id)
{
    qemu_plugin_register_vcpu_tb_trans_cb(id, watch);
    qemu_plugin_register_atexit_cb(id, print, NULL);
    return 0;
}
