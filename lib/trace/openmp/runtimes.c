/* A file's table of addresses shows which runtime the loader has given it. Reading that takes none
 * of the loader's locks that a constructor's parallel region would hold against its workers. */
#include "runtimes.h"
#include "support/dynamic.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <unistd.h>

#define SAMPLE "omp_get_thread_num" /* every runtime has it, and the tracer does not */
#define OLD_LOCKS "OMP_1.0"

THREAD_LOCAL const runtime *running_runtime;
THREAD_LOCAL const binding *latest_binding;

static binding *_Atomic callers, *_Atomic runtimes;
static const runtime *_Atomic global_runtime;

typedef struct loaded_file {
    uintptr_t sought, start, size, bias;
    const char *path;
    dynamic_section dynamic;
} loaded_file;

static int take_if_sought(struct dl_phdr_info *each, size_t size, void *context)
{
    (void)size;
    loaded_file *file = context, found = {file->sought,    UINTPTR_MAX,     0,
                                          each->dlpi_addr, each->dlpi_name, dynamic_of(each)};
    uintptr_t end = 0;
    for (const Elf64_Phdr *part = each->dlpi_phdr; part < each->dlpi_phdr + each->dlpi_phnum;
         part++) {
        uintptr_t start = found.bias + part->p_vaddr;
        if (part->p_type != PT_LOAD)
            continue;
        found.start = start < found.start ? start : found.start;
        end = start + part->p_memsz > end ? start + part->p_memsz : end;
    }
    if (file->sought < found.start || file->sought >= end)
        return 0;
    found.size = end - found.start;
    *file = found;
    return 1;
}

/* Code that was made at run time is in no file, and stands for its page. */
static loaded_file file_at(const void *code)
{
    enum { PAGE = 4096 };
    loaded_file file = {.sought = (uintptr_t)code, .start = (uintptr_t)code & -PAGE, .size = PAGE};
    dl_iterate_phdr(take_if_sought, &file);
    return file;
}

static bool contains(const loaded_file *file, const void *code)
{
    return (uintptr_t)code - file->start < file->size;
}

static const void *after(const void *record, size_t offset)
{
    return offset ? (const char *)record + offset : NULL;
}

static bool wants_version(const loaded_file *file, size_t symbol, const char *version)
{
    const Elf64_Versym *versions = dynamic_table(file->dynamic, DT_VERSYM);
    const char *texts = dynamic_table(file->dynamic, DT_STRTAB);
    for (const Elf64_Verneed *library = dynamic_table(file->dynamic, DT_VERNEED);
         versions && library; library = after(library, library->vn_next))
        for (const Elf64_Vernaux *need = after(library, library->vn_aux); need;
             need = after(need, need->vna_next))
            if (need->vna_other == versions[symbol])
                return strcmp(texts + need->vna_name, version) == 0;
    return false;
}

typedef struct imports {
    bool any, old_locks;
    const void *bound; /* a function of the runtime, if one is bound yet */
} imports;

static void read_imports(const loaded_file *file, Elf64_Sxword table, Elf64_Sxword size,
                         imports *found)
{
    const Elf64_Rela *relocations = dynamic_table(file->dynamic, table);
    const Elf64_Sym *symbols = dynamic_table(file->dynamic, DT_SYMTAB);
    const char *texts = dynamic_table(file->dynamic, DT_STRTAB);
    size_t count = relocations && symbols && texts ? dynamic_value(file->dynamic, size) : 0;
    for (size_t index = 0; index < count / sizeof *relocations; index++) {
        size_t symbol = ELF64_R_SYM(relocations[index].r_info);
        const char *name = texts + symbols[symbol].st_name;
        if (symbol == 0 || symbols[symbol].st_shndx != SHN_UNDEF ||
            ELF64_ST_TYPE(symbols[symbol].st_info) == STT_OBJECT ||
            (strncmp(name, "omp_", 4) != 0 && strncmp(name, "GOMP_", 5) != 0 &&
             strncmp(name, "__kmpc_", 7) != 0))
            continue;
        const void *target;
        memcpy(&target, (const void *)(file->bias + relocations[index].r_offset), sizeof target);
        found->any = true;
        found->old_locks |= strstr(name, "_nest_lock") && wants_version(file, symbol, OLD_LOCKS);
        if (target && !contains(file, target) && !is_in_tracer(target))
            found->bound = target;
    }
}

/* The newest come first. Runtimes are never unloaded. */
static const binding *find(binding *_Atomic *list, const void *code)
{
    for (const binding *each = atomic_load_explicit(list, memory_order_acquire);
         each && (list == &runtimes || is_current(each)); each = each->next)
        if ((uintptr_t)code - each->start < each->size)
            return each;
    return NULL;
}

/* Without a runtime the program cannot go on, just as without the tracer. */
static _Noreturn void give_up(void)
{
    warn_here("the program calls an OpenMP function that no library has");
    _exit(127);
}

static void *allocate(size_t size)
{
    void *made = calloc(1, size);
    if (!made) {
        warn_here("out of memory while looking for the program's OpenMP runtime");
        _exit(127);
    }
    return made;
}

/* Two threads may add the same file, which does no harm. */
static const binding *add(binding *_Atomic *list, const loaded_file *file, const runtime *target)
{
    binding *made = allocate(sizeof *made);
    *made = (binding){file->start, file->size, target, session.unloadings, *list};
    while (!atomic_compare_exchange_weak(list, &made->next, made))
        continue;
    return made;
}

static void *handle_of(const loaded_file *file)
{
    return file->path && *file->path ? dlopen(file->path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
}

enum { SCOPES = 3 };

static void *look_up(void *const scopes[SCOPES], const char *name, const char *version)
{
    for (size_t index = 0; index < SCOPES; index++) {
        void *found = !scopes[index] ? NULL
                      : version      ? dlvsym(scopes[index], name, version)
                                     : dlsym(scopes[index], name);
        if (found && !is_in_tracer(found))
            return found;
    }
    return NULL;
}

/* The runtime stays loaded. If it is the global one, the tools that follow the tracer come first.
 */
static const runtime *new_runtime(const loaded_file *file, const loaded_file *caller)
{
#define AS_NAME(name) #name,
    static const char *const names[] = {EACH_ENTRY(AS_NAME)};
    static const char *const nest_lock_names[] = {EACH_NEST_LOCK_ENTRY(AS_NAME)};
    bool is_global = contains(file, dlsym(RTLD_NEXT, SAMPLE));
    void *own = handle_of(file), *of_caller = handle_of(caller);
    void *const scopes[SCOPES] = {is_global ? RTLD_NEXT : own, is_global ? own : RTLD_NEXT,
                                  of_caller};
    runtime *made = allocate(2 * sizeof *made), *old = made + 1;
    for (size_t entry = 0; entry < ENTRY_COUNT; entry++) {
        void *found = look_up(scopes, names[entry], NULL);
        made->entries[entry] = found ? found : (void *)give_up;
    }
    loaded_file forker = file_at(made->entries[ENTRY_GOMP_parallel]);
    made->has_ompt = contains(&forker, look_up(scopes, "__kmpc_fork_call", NULL)) ||
                     contains(file, look_up(scopes, "__kmpc_fork_call", NULL));
    made->with_old_locks = old;
    *old = *made;
    for (size_t entry = 0; entry < sizeof nest_lock_names / sizeof *nest_lock_names; entry++) {
        void *found = look_up(scopes, nest_lock_names[entry], OLD_LOCKS);
        old->entries[entry] = found ? found : made->entries[entry];
    }
    if (of_caller)
        dlclose(of_caller);
    (void)dlerror();
    if (is_global)
        global_runtime = made;
    return made;
}

static const runtime *runtime_at(const void *function, const loaded_file *caller)
{
    const binding *known = find(&runtimes, function);
    if (known)
        return known->runtime;
    loaded_file file = file_at(function);
    return add(&runtimes, &file, new_runtime(&file, caller))->runtime;
}

/* As the loader would choose. A program whose only OpenMP functions are the tracer's may have been
 * linked without libgomp. */
static const runtime *runtime_in_reach(const loaded_file *caller)
{
    if (global_runtime)
        return global_runtime;
    void *own = handle_of(caller);
    void *sample = look_up((void *[SCOPES]){RTLD_NEXT, own}, SAMPLE, NULL);
    if (own)
        dlclose(own);
    if (!sample && runtimes)
        return runtimes->runtime;
    if (!sample)
        sample = look_up((void *[SCOPES]){dlopen("libgomp.so.1", RTLD_LAZY)}, SAMPLE, NULL);
    if (!sample)
        give_up();
    return runtime_at(sample, caller);
}

static const binding *learn(const void *code)
{
    loaded_file file = file_at(code);
    imports found = {0};
    read_imports(&file, DT_JMPREL, DT_PLTRELSZ, &found);
    read_imports(&file, DT_RELA, DT_RELASZ, &found);
    const runtime *target = found.bound ? runtime_at(found.bound, &file)
                            : found.any ? runtime_in_reach(&file)
                                        : NULL;
    return add(&callers, &file, target && found.old_locks ? target->with_old_locks : target);
}

static const runtime *runtime_for_stranger(const void *code)
{
    loaded_file file = file_at(code);
    return runtime_in_reach(&file);
}

static void introduce(const void *address)
{
    loaded_file file = file_at(address);
    runtime_at(address, &file);
}

void runtime_introduce(const void *address)
{
    SHELTERED_VOID(introduce, address);
}

const runtime *runtime_for_slowly(const void *code)
{
    const binding *found = find(&runtimes, code);
    if (!found && !(found = find(&callers, code)))
        found = SHELTERED(learn, code);
    if (found->runtime)
        return (latest_binding = found)->runtime;
    if (running_runtime || latest_binding)
        return running_runtime ? running_runtime : latest_binding->runtime;
    return global_runtime ? global_runtime : SHELTERED(runtime_for_stranger, code);
}
