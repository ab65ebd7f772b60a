#include "real.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <stdatomic.h>

#define LANDMARK "OTF2_Archive_Open"

typedef struct loaded_object {
    char *name;
    uintptr_t begin, end;
} loaded_object;

typedef ARRAY(loaded_object) object_list;

typedef struct real_library {
    void *handle; /* never closed, so that the addresses stay good */
    uintptr_t begin, end;
    bool global; /* next in the global scope, and so what every caller would have been bound to */
} real_library;

/* Entries are only added, so that looking one up takes no lock. */
static real_library libraries[MAX_REAL_LIBRARIES];
static atomic_int library_count;
static atomic_ullong loads_seen;
static pthread_mutex_t adding = PTHREAD_MUTEX_INITIALIZER;

static int count_loads(struct dl_phdr_info *info, size_t size, void *loads)
{
    (void)size;
    *(unsigned long long *)loads = info->dlpi_adds;
    return 1;
}

static int list_object(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    object_list *list = context;
    loaded_object object = {NULL, UINTPTR_MAX, 0};
    for (int i = 0; i < info->dlpi_phnum; i++) {
        uintptr_t begin = info->dlpi_addr + info->dlpi_phdr[i].p_vaddr;
        if (info->dlpi_phdr[i].p_type != PT_LOAD)
            continue;
        object.begin = begin < object.begin ? begin : object.begin;
        object.end = begin + info->dlpi_phdr[i].p_memsz;
    }
    uintptr_t here = (uintptr_t)list_object;
    if (!info->dlpi_name[0] || (object.begin <= here && here < object.end))
        return 0;
    if (!ARRAY_RESERVE(*list, list->count + 1))
        return 1;
    object.name = strdup(info->dlpi_name);
    list->at[list->count++] = object;
    return 0;
}

static int library_at(uintptr_t address)
{
    for (int i = 0, count = library_count; i < count; i++)
        if (libraries[i].begin <= address && address < libraries[i].end)
            return i;
    return -1;
}

static bool add_library(real_library library)
{
    pthread_mutex_lock(&adding);
    bool added = library_count < MAX_REAL_LIBRARIES && library_at(library.begin) < 0;
    if (added) {
        libraries[library_count] = library;
        library_count++;
    }
    pthread_mutex_unlock(&adding);
    return added;
}

static void add_if_libotf2(const loaded_object *object)
{
    void *handle = object->name ? dlopen(object->name, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!handle)
        return;
    uintptr_t landmark = (uintptr_t)dlsym(handle, LANDMARK);
    bool defines_it = object->begin <= landmark && landmark < object->end;
    bool global = defines_it && landmark == (uintptr_t)dlsym(RTLD_NEXT, LANDMARK);
    if (!defines_it || !add_library((real_library){handle, object->begin, object->end, global}))
        dlclose(handle);
}

/* RTLD_NEXT alone misses a copy that was loaded with RTLD_LOCAL, as Python's is. */
static void find_libraries(void)
{
    unsigned long long loads = 0;
    dl_iterate_phdr(count_loads, &loads);
    if (loads == loads_seen)
        return;
    object_list list = {0};
    dl_iterate_phdr(list_object, &list); /* dlopen() inside its callback could deadlock */
    for (size_t i = 0; i < list.count; i++) {
        add_if_libotf2(&list.at[i]);
        free(list.at[i].name);
    }
    free(list.at);
    dlerror();
    loads_seen = loads;
}

bool is_inside_real(const void *caller)
{
    find_libraries();
    return library_at((uintptr_t)caller) >= 0;
}

static void load_if_absent(void)
{
    find_libraries();
    if (library_count == 0 && !dlopen(OTF2_LIBRARY, RTLD_LAZY | RTLD_LOCAL))
        dlerror();
}

void load_real(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_if_absent);
}

static int library_for(const void *caller)
{
    for (int i = 0, count = library_count; i < count; i++)
        if (libraries[i].global)
            return i;
    int own = library_at((uintptr_t)caller);
    if (own >= 0)
        return own;
    /* The caller is the program; or libotf2 came here by a jump, which leaves no address. */
    find_libraries();
    own = library_at((uintptr_t)caller);
    return own >= 0 ? own : library_count > 0 ? 0 : -1;
}

void *find_real(real_function *function, const void *caller)
{
    int library = library_for(caller);
    if (library < 0)
        return NULL;
    if (!function->addresses[library])
        function->addresses[library] = dlsym(libraries[library].handle, function->name);
    return function->addresses[library];
}
