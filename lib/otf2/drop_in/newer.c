#include "newer.h"

#include "real.h"
#include "support/dynamic.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>

/* Sets of callbacks and estimators are libotf2's own wherever there is one. */
static const char *const handles[] = {
    "Archive_",      "AttributeList_", "DefReader_",       "DefWriter_",       "EvtReader_",
    "EvtWriter_",    "IdMap_",         "GlobalDefReader_", "GlobalDefWriter_", "GlobalEvtReader_",
    "MarkerReader_", "MarkerWriter_",  "Reader_"};

typedef ARRAY(char *) name_list;

static char *found;

static bool takes_a_handle(const char *name)
{
    static const char prefix[] = "OTF2_";
    if (strncmp(name, prefix, strlen(prefix)) != 0)
        return false;
    for (size_t i = 0; i < sizeof handles / sizeof *handles; i++)
        if (strncmp(name + strlen(prefix), handles[i], strlen(handles[i])) == 0)
            return true;
    return false;
}

static int list_imports(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    static const ElfW(Sxword) tables[][2] = {{DT_JMPREL, DT_PLTRELSZ}, {DT_RELA, DT_RELASZ}};
    name_list *names = context;
    dynamic_section section = dynamic_of(object);
    const ElfW(Sym) *symbols = dynamic_table(section, DT_SYMTAB);
    const char *texts = dynamic_table(section, DT_STRTAB);
    for (size_t table = 0; symbols && texts && table < 2; table++) {
        const ElfW(Rela) *uses = dynamic_table(section, tables[table][0]);
        size_t count = uses ? dynamic_value(section, tables[table][1]) / sizeof *uses : 0;
        for (size_t i = 0; i < count; i++) {
            const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(uses[i].r_info)];
            if (symbol->st_shndx == SHN_UNDEF && takes_a_handle(texts + symbol->st_name))
                (void)ARRAY_PUSH(*names, strdup(texts + symbol->st_name));
        }
    }
    return 0;
}

static void search(void)
{
    Dl_info own;
    void *drop_in = dladdr(handles, &own) ? dlopen(own.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!drop_in)
        return;
    name_list names = {0};
    dl_iterate_phdr(list_imports, &names); /* dlsym() inside its callback could deadlock */
    for (size_t i = 0; i < names.count; i++) {
        char *name = names.at[i];
        if (!found && name && !dlsym(drop_in, name) &&
            (dlsym(RTLD_DEFAULT, name) || find_real(&(real_function){.name = name}, NULL)))
            found = name;
        else
            free(name);
    }
    free((void *)names.at);
    dlclose(drop_in);
    dlerror();
}

const char *newer_function(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, search);
    return found;
}
