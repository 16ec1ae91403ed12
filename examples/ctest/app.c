/* Leaks if it is given an argument. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv)
{
    char *name = strdup(argv[0]);

    puts(name);
    if (argc == 1)
        free(name);
    return 0;
}
