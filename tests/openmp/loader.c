/* Loads plugins and calls each: privately, or after a "+" for all to see. A "-" unloads the last.
 */
#include <dlfcn.h>
#include <stdio.h>

static int call(void *plugin)
{
    int (*add_members)(void) = plugin ? (int (*)(void))dlsym(plugin, "add_members") : NULL;
    return add_members ? printf("%d\n", add_members()) < 0 : 1;
}

int main(int argc, char **argv)
{
    void *plugins[8];
    int count = 0, failures = 0;
    for (int i = 1; i < argc && count < 8; i++) {
        int is_global = *argv[i] == '+';
        if (*argv[i] == '-' && count > 0) {
            failures += dlclose(plugins[--count]);
            continue;
        }
        plugins[count] = dlopen(argv[i] + is_global, RTLD_NOW | (is_global ? RTLD_GLOBAL : 0));
        failures += call(plugins[count++]);
    }
    while (count > 0)
        failures += call(plugins[--count]);
    return failures;
}
