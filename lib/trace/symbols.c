/* dladdr() knows only exported functions, so the full symbol table is read from the file. */
#include "symbols.h"
#include "support/map.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct image {
    const char *bytes;
    size_t size;
} image;

static key_map names;      /* by address; they point into images, which stay mapped */
static key_map files_read; /* by the address that the file is loaded at */

static image map_file(const char *path)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return (image){0};
    struct stat status;
    void *bytes = MAP_FAILED;
    if (fstat(file, &status) == 0)
        bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, file, 0);
    close(file);
    return bytes == MAP_FAILED ? (image){0} : (image){bytes, (size_t)status.st_size};
}

/* NULL unless it lies within the file. */
static const void *part(image file, uint64_t offset, uint64_t size)
{
    return file.bytes && offset <= file.size && size <= file.size - offset ? file.bytes + offset
                                                                           : NULL;
}

static void add_functions(image file, const Elf64_Shdr *table, const Elf64_Shdr *strings,
                          uintptr_t bias)
{
    const Elf64_Sym *symbols = part(file, table->sh_offset, table->sh_size);
    const char *texts = part(file, strings->sh_offset, strings->sh_size);
    if (!symbols || !texts || strings->sh_size == 0 || texts[strings->sh_size - 1] != '\0')
        return;
    for (size_t index = 0; index < table->sh_size / sizeof *symbols; index++) {
        const Elf64_Sym *symbol = &symbols[index];
        if (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_shndx != SHN_UNDEF &&
            symbol->st_name < strings->sh_size)
            key_map_put(&names, (tarc_key){bias + symbol->st_value, 0},
                        (uintptr_t)(texts + symbol->st_name));
    }
}

static void read_symbols(const struct link_map *loaded)
{
    image file = map_file(*loaded->l_name ? loaded->l_name : "/proc/self/exe");
    const Elf64_Ehdr *header = part(file, 0, sizeof *header);
    if (!header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0)
        return;
    const Elf64_Shdr *sections = part(file, header->e_shoff, header->e_shnum * sizeof *sections);
    for (size_t index = 0; sections && index < header->e_shnum; index++) {
        const Elf64_Shdr *section = &sections[index];
        if (section->sh_type == SHT_SYMTAB && section->sh_link < header->e_shnum)
            add_functions(file, section, &sections[section->sh_link], loaded->l_addr);
    }
}

/* In a stripped file, dladdr() may still know the name. It is slow, and so is asked last. */
char *function_symbol(const void *function)
{
    tarc_key address = {(uintptr_t)function, 0};
    Dl_info place = {.dli_fname = "?"};
    struct link_map *loaded = NULL;
    if (!key_map_find(&names, address) &&
        dladdr1(function, &place, (void **)&loaded, RTLD_DL_LINKMAP)) {
        map_entry *file = key_map_insert(&files_read, (tarc_key){(uintptr_t)place.dli_fbase, 0});
        if (file && file->number++ == 0)
            read_symbols(loaded);
    }
    const map_entry *name = key_map_find(&names, address);
    if (name || (place.dli_saddr == function && place.dli_sname))
        return strdup(name ? name->pointer : place.dli_sname);
    char *text;
    uintptr_t offset = (uintptr_t)function - (loaded ? loaded->l_addr : 0);
    return asprintf(&text, "%s+%#zx", basename(place.dli_fname), offset) < 0 ? NULL : text;
}

static char *demangled(const char *symbol)
{
    typedef char *demangler(const char *symbol, char *buffer, size_t *size, int *status);
    static demangler *demangle;
    static bool searched;
    if (!searched) {
        searched = true;
        demangle = (demangler *)dlsym(RTLD_DEFAULT, "__cxa_demangle");
        void *runtime = demangle ? NULL : dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_LOCAL);
        if (runtime)
            demangle = (demangler *)dlsym(runtime, "__cxa_demangle");
        (void)dlerror();
    }
    int status;
    return demangle ? demangle(symbol, NULL, NULL, &status) : NULL;
}

const char *readable_name(const char *symbol)
{
    char *name = NULL;
    const char *mark = strstr(symbol, "_MOD_");
    if (strncmp(symbol, "_Z", 2) == 0)
        name = demangled(symbol);
    else if (strncmp(symbol, "__", 2) == 0 && mark && mark > symbol + 2 &&
             asprintf(&name, "%.*s::%s", (int)(mark - symbol - 2), symbol + 2, mark + 5) < 0)
        name = NULL;
    return name ? name : symbol;
}
