/* Code that is built for several MPIs, as mpi4py's wheels are, asks through weak symbols which
 * functions there are. The loader finds every one in the tracer. This takes back those that it
 * would not have found otherwise. */
#include "dispatch.h"
#include "support/dynamic.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct weak_user {
    size_t skip, seen;
    char *path; /* NULL if there is no more */
    dynamic_section section;
    uintptr_t sealed_start, sealed_end; /* the pages that are read-only after loading */
} weak_user;

typedef struct weak_reference {
    const char *name;
    void **slot;
} weak_reference;

static uintptr_t page_of(uintptr_t address)
{
    return address & -(uintptr_t)getpagesize();
}

/* *next begins as 0. */
static bool next_reference(dynamic_section section, size_t *next, weak_reference *found)
{
    const Elf64_Rela *uses = dynamic_table(section, DT_RELA);
    const Elf64_Sym *symbols = dynamic_table(section, DT_SYMTAB);
    const char *texts = dynamic_table(section, DT_STRTAB);
    size_t count = uses && symbols && texts ? dynamic_value(section, DT_RELASZ) / sizeof *uses : 0;
    for (*next = *next ? *next : dynamic_value(section, DT_RELACOUNT); *next < count;) {
        const Elf64_Rela *use = &uses[(*next)++];
        const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(use->r_info)];
        if (symbol->st_shndx != SHN_UNDEF || ELF64_ST_BIND(symbol->st_info) != STB_WEAK)
            continue;
        *found = (weak_reference){texts + symbol->st_name, memory_at(section.bias + use->r_offset)};
        if (strncasecmp(found->name + (*found->name == 'P'), "MPI", strlen("MPI")) == 0)
            return true;
    }
    return false;
}

static int find_user(struct dl_phdr_info *file, size_t size, void *context)
{
    (void)size;
    weak_user *user = context;
    user->section = dynamic_of(file);
    if (user->seen++ < user->skip ||
        !next_reference(user->section, &(size_t){0}, &(weak_reference){0}))
        return 0;
    for (const Elf64_Phdr *part = file->dlpi_phdr; part < file->dlpi_phdr + file->dlpi_phnum;
         part++) {
        if (part->p_type == PT_GNU_RELRO) {
            user->sealed_start = page_of(file->dlpi_addr + part->p_vaddr);
            user->sealed_end = page_of(file->dlpi_addr + part->p_vaddr + part->p_memsz);
        }
    }
    user->path = strdup(file->dlpi_name);
    return 1;
}

static void clear_slot(const weak_user *user, void **slot)
{
    static pthread_mutex_t unsealing_lock = PTHREAD_MUTEX_INITIALIZER;
    uintptr_t page = page_of((uintptr_t)slot);
    if (page < user->sealed_start || page >= user->sealed_end) {
        *slot = NULL;
        return;
    }
    pthread_mutex_lock(&unsealing_lock);
    if (mprotect(memory_at(page), sizeof *slot, PROT_READ | PROT_WRITE) == 0) {
        *slot = NULL;
        mprotect(memory_at(page), sizeof *slot, PROT_READ);
    }
    pthread_mutex_unlock(&unsealing_lock);
}

/* Opening the file waits until it is relocated, and keeps it loaded. */
static void clear_absent(const weak_user *user)
{
    void *handle = dlopen(*user->path ? user->path : NULL, RTLD_LAZY | RTLD_NOLOAD);
    struct link_map *map;
    if (!handle)
        return;
    bool is_same = dlinfo(handle, RTLD_DI_LINKMAP, &map) == 0 && map->l_ld == user->section.entries;
    weak_reference weak;
    for (size_t next = 0; is_same && next_reference(user->section, &next, &weak);)
        if (is_in_tracer(*weak.slot) && !find_symbol(weak.name))
            clear_slot(user, weak.slot);
    dlclose(handle);
}

static int count_loads(struct dl_phdr_info *file, size_t size, void *loads)
{
    (void)size;
    *(uint64_t *)loads = file->dlpi_adds;
    return 1;
}

void hide_absent_functions(void)
{
    static _Atomic uint64_t loads_seen;
    uint64_t loads = 0;
    dl_iterate_phdr(count_loads, &loads);
    if (loads == loads_seen)
        return;
    for (weak_user user = {0}; dl_iterate_phdr(find_user, &user) && user.path;
         user = (weak_user){.skip = user.seen}) {
        clear_absent(&user);
        free(user.path);
    }
    while (dlerror())
        continue;
    loads_seen = loads;
}
