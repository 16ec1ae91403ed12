// process cxx-unwind: C++ unwinding inside a C program. The host does not link
// libgcc_s, so a preload that brings in libunwind takes over _Unwind_* here,
// while glibc still cancels threads with libgcc_s.
#include <atomic>
#include <pthread.h>
#include <stdexcept>
#include <string>
#include <unistd.h>

namespace
{

std::atomic<int> destroyed;

struct Guard {
    std::string text = std::string(100, 'x');
    ~Guard()
    {
        text.append(1000, 'y'); // allocates in the middle of unwinding
        destroyed++;
    }
};

// Leaves through `leave` with three guards on the stack.
__attribute__((noinline)) void guarded(void (*leave)(), int guards = 3)
{
    Guard guard;
    if (guards > 1)
        guarded(leave, guards - 1);
    else
        leave();
}

void *cancelled_thread(void *)
{
    guarded([] {
        for (;;)
            pause();
    });
    return nullptr;
}

void *exiting_thread(void *)
{
    guarded([] { pthread_exit(nullptr); });
    return nullptr;
}

} // namespace

extern "C" const char *plugin_check()
{
    pthread_t thread;

    try {
        guarded([] { throw std::runtime_error("expected"); });
    } catch (const std::runtime_error &) {
    }
    if (destroyed.exchange(0) != 3)
        return "throw skipped destructors";

    // Cancellation is deferred, so it takes effect in pause() and no earlier.
    if (pthread_create(&thread, nullptr, cancelled_thread, nullptr) || pthread_cancel(thread) ||
        pthread_join(thread, nullptr) || destroyed.exchange(0) != 3)
        return "pthread_cancel skipped destructors";

    if (pthread_create(&thread, nullptr, exiting_thread, nullptr) || pthread_join(thread, nullptr) ||
        destroyed.exchange(0) != 3)
        return "pthread_exit skipped destructors";
    return nullptr;
}
