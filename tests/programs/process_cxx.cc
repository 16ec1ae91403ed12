// All 8 forms of operator new and all 12 of operator delete.
//
//   c++ -std=c++17 -fsized-deallocation -g -O1 process_cxx.cc -o process_cxx
//
// Loses exactly 1000 blocks of 4,321 bytes in lose_blocks, 125 through each
// form of new, prints "ok" and exits 0. Everything else it allocates is freed.
// Run it also with libjemalloc.so.2 and with libmimalloc.so.2 preloaded behind
// the profiler: both define these operators themselves, bypassing malloc.
// libstdc++ does call malloc, but rounds the aligned forms up to 4,352 bytes.
//
// "process_cxx no-memory" also asks every form for an impossible size first,
// which must call the new-handler and then throw or return null. (Debian's
// mimalloc 2.0 aborts there by itself.)
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <new>

#define CHECK(condition) ((condition) ? (void)0 : fail(#condition))

namespace
{

constexpr int forms = 8;
constexpr std::align_val_t aligned{64};
int handler_calls;

[[noreturn]] void fail(const char *what)
{
    std::fprintf(stderr, "FAILED: %s\n", what);
    std::_Exit(1);
}

// Bit 0 of `form` selects array, bit 1 nothrow, bit 2 aligned. A macro, so
// that the function using it is the operator's direct caller.
#define NEW(form, size)                                        \
    ((form) == 0   ? operator new(size)                        \
     : (form) == 1 ? operator new[](size)                      \
     : (form) == 2 ? operator new(size, std::nothrow)          \
     : (form) == 3 ? operator new[](size, std::nothrow)        \
     : (form) == 4 ? operator new(size, aligned)               \
     : (form) == 5 ? operator new[](size, aligned)             \
     : (form) == 6 ? operator new(size, aligned, std::nothrow) \
                   :                                           \
                   operator new[](size, aligned, std::nothrow))

void use(void *block, int form, std::size_t size)
{
    CHECK(block != nullptr);
    CHECK(!(form & 4) || reinterpret_cast<std::uintptr_t>(block) % 64 == 0);
    std::memset(block, 1, size);
    __asm__ volatile("" : : "r"(block) : "memory");
}

__attribute__((noinline)) void *borrow(int form, std::size_t size)
{
    void *block = NEW(form, size);
    use(block, form, size);
    return block;
}

// All twelve blocks are live at once, so a missed delete is not hidden by the
// next new returning the same address.
void every_delete(std::size_t size)
{
    void *b[12];
    const int form[12] = {0, 0, 2, 1, 1, 3, 4, 4, 6, 5, 5, 7};

    for (int i = 0; i < 12; i++)
        b[i] = borrow(form[i], size);
    operator delete(b[0]);
    operator delete(b[1], size);
    operator delete(b[2], std::nothrow);
    operator delete[](b[3]);
    operator delete[](b[4], size);
    operator delete[](b[5], std::nothrow);
    operator delete(b[6], aligned);
    operator delete(b[7], size, aligned);
    operator delete(b[8], aligned, std::nothrow);
    operator delete[](b[9], aligned);
    operator delete[](b[10], size, aligned);
    operator delete[](b[11], aligned, std::nothrow);
}

void no_memory(int form)
{
    volatile std::size_t impossible = std::size_t{1} << 62;
    void *volatile block = nullptr;
    bool threw = false;

    handler_calls = 0;
    std::set_new_handler([] {
        handler_calls++;
        std::set_new_handler(nullptr);
    });
    try {
        block = NEW(form, impossible);
    } catch (const std::bad_alloc &) {
        threw = true;
    }
    CHECK(block == nullptr);
    CHECK(threw == !(form & 2));
    CHECK(handler_calls == 1);
}

} // namespace

extern "C" __attribute__((noinline)) void lose_blocks()
{
    for (int i = 0; i < 1000; i++)
        use(NEW(i % forms, 4321), i % forms, 4321);
}

int main(int argc, char **argv)
{
    if (argc > 1 && !std::strcmp(argv[1], "no-memory"))
        for (int form = 0; form < forms; form++)
            no_memory(form);
    lose_blocks();
    for (std::size_t size = 24; size < 4000; size *= 3)
        every_delete(size);
    std::puts("ok");
}
