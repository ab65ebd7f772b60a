#include "names/libdw.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#define LIBDW "libdw.so.1"

struct libdw libdw;
static bool is_loaded;
static char obstacle[256];
static demangler *demangle;

static void load_libdw(void)
{
    void *library = dlopen(LIBDW, RTLD_NOW | RTLD_LOCAL);
    is_loaded = library != NULL;
#define IMPORT(name) is_loaded = is_loaded && (libdw.name = dlsym(library, #name));
    EACH_LIBDW_FUNCTION(IMPORT)
    const char *error = dlerror();
    (void)snprintf(obstacle, sizeof obstacle, "%s", error ? error : "");
}

tarc_status libdw_load(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_libdw);
    return is_loaded
               ? TARC_OK
               : tarc_set_error(TARC_ERROR_NOT_FOUND, 0, "cannot load elfutils: %s", obstacle);
}

static void load_demangler(void)
{
    void *library = dlopen(DEMANGLER_LIBRARY, RTLD_LAZY | RTLD_LOCAL);
    demangle = library ? (demangler *)dlsym(library, DEMANGLER_SYMBOL) : NULL;
    (void)dlerror();
}

char *demangled(const char *symbol)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (strncmp(symbol, "_Z", 2) != 0)
        return NULL;
    pthread_once(&once, load_demangler);
    return demangle ? demangle(symbol, NULL, NULL, &(int){0}) : NULL;
}
