/* dladdr() knows only exported functions, so the symbol table is read from the file. */
#include "symbols.h"

#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct image {
    const char *bytes;
    size_t size;
} image;

/* It points into an image, which stays mapped. */
typedef struct symbol_table {
    ARRAY(const Elf64_Sym *) functions; /* by address, and the one that counts last */
    const char *texts;
} symbol_table;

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

static int by_address(const void *left_pointer, const void *right_pointer)
{
    const Elf64_Sym *left = *(const Elf64_Sym *const *)left_pointer;
    const Elf64_Sym *right = *(const Elf64_Sym *const *)right_pointer;
    ORDER(left->st_value, right->st_value);
    ORDER(symbol_rank(left->st_info), symbol_rank(right->st_info));
    ORDER(right, left);
    return 0;
}

static void add_functions(symbol_table *table, image file, const Elf64_Shdr *section,
                          const Elf64_Shdr *strings)
{
    const Elf64_Sym *symbols = part(file, section->sh_offset, section->sh_size);
    table->texts = part(file, strings->sh_offset, strings->sh_size);
    if (!symbols || !table->texts || strings->sh_size == 0 ||
        table->texts[strings->sh_size - 1] != '\0')
        return;
    for (size_t index = 0; index < section->sh_size / sizeof *symbols; index++) {
        const Elf64_Sym *symbol = &symbols[index];
        if (symbol_rank(symbol->st_info) > 0 && symbol->st_value > 0 &&
            symbol->st_name < strings->sh_size)
            (void)ARRAY_PUSH(table->functions, symbol);
    }
    SORT(table->functions, by_address);
}

static void read_symbols(symbol_table *table, const char *path)
{
    image file = map_file(path);
    const Elf64_Ehdr *header = part(file, 0, sizeof *header);
    if (!header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0)
        return;
    const Elf64_Shdr *sections = part(file, header->e_shoff, header->e_shnum * sizeof *sections);
    const Elf64_Shdr *fullest = NULL;
    for (size_t index = 0; sections && index < header->e_shnum; index++)
        if (sections[index].sh_type == SHT_SYMTAB ||
            (sections[index].sh_type == SHT_DYNSYM && !fullest))
            fullest = &sections[index];
    if (fullest && fullest->sh_link < header->e_shnum)
        add_functions(table, file, fullest, &sections[fullest->sh_link]);
}

static const char *symbol_around(const symbol_table *table, uint64_t offset, bool is_inside)
{
    size_t low = 0;
    for (size_t high = table->functions.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (table->functions.at[middle]->st_value <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    const Elf64_Sym *before = low > 0 ? table->functions.at[low - 1] : NULL;
    return before && (offset == before->st_value ||
                      (is_inside && offset - before->st_value < before->st_size))
               ? table->texts + before->st_name
               : NULL;
}

static demangler *demangle;
static void (*free_demangled)(void *);

/* It allocates, and a function of the program's allocator may be the one to be named. In a
 * namespace of its own it has a C library of its own. */
void prepare_to_demangle(void)
{
    static bool has_tried;
    if (has_tried)
        return;
    has_tried = true;
    void *runtime = dlmopen(LM_ID_NEWLM, DEMANGLER_LIBRARY, RTLD_NOW);
    if (runtime && (free_demangled = (void (*)(void *))dlsym(runtime, "free")))
        demangle = (demangler *)dlsym(runtime, DEMANGLER_SYMBOL);
    (void)dlerror();
}

static char *readable(char *symbol)
{
    if (strncmp(symbol, "_Z", 2) != 0) {
        tidy_fortran_name(symbol);
        return symbol;
    }
    prepare_to_demangle();
    char *name = demangle ? demangle(symbol, NULL, NULL, &(int){0}) : NULL;
    if (!name)
        return symbol;
    free(symbol);
    symbol = strdup(name);
    free_demangled(name);
    return symbol;
}

char *function_name(module *in, uint64_t offset, bool is_inside)
{
    if (!in->symbols && (in->symbols = calloc(1, sizeof *in->symbols)))
        read_symbols(in->symbols, in->path);
    const char *symbol = in->symbols ? symbol_around(in->symbols, offset, is_inside) : NULL;
    char *name;
    if (!symbol)
        return asprintf(&name, "%s+0x%" PRIx64, basename(in->path), offset) < 0 ? NULL : name;
    name = strndup(symbol, symbol_length(symbol, is_inside));
    return name ? readable(name) : NULL;
}
