#include "reading.h"

/* Every input keeps the magic, so that none is wasted on the other reader. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint8_t *copy = g_memdup2(data, size);
    g_autoptr(GBytes) bytes = g_bytes_new_take(copy, size);

    if (size >= sizeof LEDGER_MAGIC) {
        memcpy(copy, LEDGER_MAGIC, sizeof LEDGER_MAGIC - 1);
        read_and_render(bytes);
    }
    return 0;
}
