// Fills 4 MiB with random numbers.
#include <rocrand/rocrand.h>

int main()
{
    rocrand_generator generator;
    float *values;

    return hipMalloc((void **)&values, 4 << 20) ||
           rocrand_create_generator(&generator, ROCRAND_RNG_PSEUDO_DEFAULT) ||
           rocrand_generate_uniform(generator, values, 1 << 20) || rocrand_destroy_generator(generator) ||
           hipFree(values);
}
