// 8 MiB, and three launches that are given it. With an argument it is never freed.
#include <sycl/sycl.hpp>

int main(int argc, char **)
{
    sycl::queue queue;
    float *values = sycl::malloc_device<float>(2 << 20, queue);
    float first = 0;

    for (int i = 0; i < 3; i++)
        queue.parallel_for<class inc>(32, [=](sycl::id<1> at) { values[at]++; }).wait();
    queue.memcpy(&first, values, sizeof first).wait();
    if (argc == 1)
        sycl::free(values, queue);
}
