// Allocates inside ranges of NVIDIA's own header.
#include <cstdlib>
#include <nvtx3/nvtx3.hpp>

struct library {
    static constexpr char const *name{"library"};
};

static void allocate(size_t size)
{
    void *volatile block = malloc(size);

    free(block);
}

int main()
{
    const nvtx3::registered_string_in<library> text{"registered"};

    nvtxRangePushA("outer");
    allocate(1000);
    nvtxRangePushW(L"wide");
    allocate(2000);
    nvtxRangePop();
    {
        const nvtx3::scoped_range_in<library> range{text};

        allocate(3000);
    }
    nvtxRangePop();
}
