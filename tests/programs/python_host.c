/* Usage: python_host SOURCE. Loads Debian's Python library after it has started, and runs the source in it.
 */
#include <dlfcn.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    void *library = dlopen("libpython3.11.so.1.0", RTLD_NOW | RTLD_LOCAL);

    if (!library || argc != 2)
        return EXIT_FAILURE;
    ((void (*)(void))dlsym(library, "Py_Initialize"))();

    int failed = ((int (*)(const char *))dlsym(library, "PyRun_SimpleString"))(argv[1]);

    return ((int (*)(void))dlsym(library, "Py_FinalizeEx"))() || failed;
}
