/* Usage: plug_in_host PLUG-IN CALLS ...
 * Loads each in turn, prints where its function is, and calls that from another directory. */
#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static __attribute__((noinline)) void helper(const char *path, long calls, int home) /* host */
{
    void *library = fchdir(home) == 0 ? dlopen(path, RTLD_NOW) : NULL;
    int (**entry)(int) = library ? dlsym(library, "entry") : NULL;
    if (!entry || chdir("/") != 0)
        errx(1, "cannot load %s", path);
    printf("%p\n", (void *)*entry);
    while (calls-- > 0)
        (*entry)(0);
    dlclose(library);
}

int main(int argc, char **argv)
{
    int home = open(".", O_RDONLY);
    for (int index = 1; home >= 0 && index + 1 < argc; index += 2)
        helper(argv[index], strtol(argv[index + 1], NULL, 10), home);
    return 0;
}
