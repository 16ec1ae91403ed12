/* lookups LIBRARY NAME...: says which of these OpenCL functions the process has. It then calls what the
 * preload exports of those that it lacks, as a weak reference would, and says which seemed to succeed. */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>

typedef uintptr_t any_function(void *, void *, void *, void *, void *, void *, void *, void *, void *, void *,
                               void *, void *, void *, void *);

int main(int argc, char **argv)
{
    if (!dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL))
        return 1;
    /* The preload's dlsym hides such an export. */
    void *(*real_dlsym)(void *, const char *) = dlvsym(dlopen("libc.so.6", RTLD_NOW), "dlsym", "GLIBC_2.34");
    for (int i = 2; i < argc; i++) {
        any_function *export = (any_function *)real_dlsym(RTLD_DEFAULT, argv[i]);
        int found = dlsym(RTLD_DEFAULT, argv[i]) != NULL;

        printf("%s %s\n", argv[i], found ? "found" : "absent");
        if (!found && export) {
            int error = 0;
            void *e = &error;
            uintptr_t result = export(e, e, e, e, e, e, e, e, e, e, e, e, e, e);

            fprintf(stderr, "%s %d %d\n", argv[i], (int)result, error);
        }
    }
    return 0;
}
