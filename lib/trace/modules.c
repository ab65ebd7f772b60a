#include "modules.h"
#include "support/bytes.h"
#include "support/dynamic.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <sys/auxv.h>
#include <unistd.h>

static key_map modules;

static bool holds(const struct dl_phdr_info *file, uintptr_t address)
{
    for (const Elf64_Phdr *part = file->dlpi_phdr; part < file->dlpi_phdr + file->dlpi_phnum;
         part++)
        if (part->p_type == PT_LOAD && address - file->dlpi_addr - part->p_vaddr < part->p_memsz)
            return true;
    return false;
}

static void find_build_id(const char *notes, const Elf64_Phdr *part, code_identity *found)
{
    size_t padding = part->p_align == 8 ? 7 : 3;
    for (size_t at = 0; at + sizeof(Elf64_Nhdr) <= part->p_memsz;) {
        const Elf64_Nhdr *note = (const Elf64_Nhdr *)(notes + at);
        size_t content = (at + sizeof *note + note->n_namesz + padding) & ~padding;
        if (content + note->n_descsz <= part->p_memsz && note->n_type == NT_GNU_BUILD_ID &&
            note->n_namesz == sizeof ELF_NOTE_GNU &&
            memcmp(note + 1, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU) == 0)
            *found = identity_of_build((const unsigned char *)notes + content, note->n_descsz);
        at = (content + note->n_descsz + padding) & ~padding;
    }
}

static int describe(struct dl_phdr_info *file, size_t size, void *context)
{
    (void)size;
    loaded_code *code = context;
    if (!holds(file, (uintptr_t)code->address))
        return 0;
    code->name = file->dlpi_name;
    code->bias = file->dlpi_addr;
    for (const Elf64_Phdr *part = file->dlpi_phdr + file->dlpi_phnum; part-- > file->dlpi_phdr;) {
        uintptr_t start = file->dlpi_addr + part->p_vaddr;
        if (part->p_type == PT_LOAD)
            code->start = start;
        else if (part->p_type == PT_NOTE && holds(file, start))
            find_build_id(memory_at(start), part, &code->build_id);
    }
    code->key = tarc_key_derive((tarc_key){code->bias, 0}, file->dlpi_phdr,
                                file->dlpi_phnum * sizeof *file->dlpi_phdr);
    code->key = tarc_key_derive(code->key, code->name, strlen(code->name));
    code->key = tarc_key_derive(code->key, code->build_id.text, strlen(code->build_id.text));
    return 1;
}

static bool describe_if_in_program(loaded_code *code)
{
    struct dl_phdr_info file = {.dlpi_name = "",
                                .dlpi_phdr = (const Elf64_Phdr *)memory_at(getauxval(AT_PHDR)),
                                .dlpi_phnum = (Elf64_Half)getauxval(AT_PHNUM)};
    for (size_t index = 0; index < file.dlpi_phnum; index++)
        if (file.dlpi_phdr[index].p_type == PT_PHDR) {
            file.dlpi_addr = (uintptr_t)file.dlpi_phdr - file.dlpi_phdr[index].p_vaddr;
            return describe(&file, sizeof file, code);
        }
    return false;
}

/* A library's first page has its headers. */
static bool describe_if_in_library(loaded_code *code)
{
#if __GLIBC_PREREQ(2, 35)
    enum { SMALLEST_PAGE = 4096 };
    struct dl_find_object found;
    if (_dl_find_object((void *)code->address, &found) != 0)
        return false;
    const Elf64_Ehdr *header = found.dlfo_map_start;
    if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
        header->e_phoff + header->e_phnum * sizeof(Elf64_Phdr) > SMALLEST_PAGE)
        return false;
    struct dl_phdr_info file = {.dlpi_addr = found.dlfo_link_map->l_addr,
                                .dlpi_name = found.dlfo_link_map->l_name,
                                .dlpi_phdr =
                                    (const Elf64_Phdr *)((const char *)header + header->e_phoff),
                                .dlpi_phnum = header->e_phnum};
    return describe(&file, sizeof file, code);
#else
    (void)code;
    return false;
#endif
}

/* The walk comes last. Its lock may be held by a thread that waits for this one's allocator, and a
 * signal handler may find a library in it that dlclose() has just unmapped. */
loaded_code ask_loader(const void *address)
{
    loaded_code code = {.address = address};
    if (!describe_if_in_program(&code) && !describe_if_in_library(&code))
        dl_iterate_phdr(describe, &code);
    return code;
}

static void read_mappings(bytes *text)
{
    enum { PIECE = 16384 };
    int file = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return;
    ssize_t size;
    for (uint8_t *room; (room = bytes_room(text, PIECE)) && (size = read(file, room, PIECE)) > 0;)
        text->size += (size_t)size;
    close(file);
}

/* The loader has no name for the program, and a relative one depends on a past directory. */
static char *path_of_mapping(uintptr_t address)
{
    bytes text = {0};
    read_mappings(&text);
    bytes_append(&text, "", 1);
    char *path = NULL;
    for (char *rest = text.failed ? NULL : (char *)text.data, *line;
         !path && (line = strsep(&rest, "\n"));) {
        uintptr_t start = strtoull(line, &line, 16);
        if (*line == '-' && start <= address && address < strtoull(line + 1, &line, 16) &&
            (line = strchr(line, '/')))
            path = strdup(line);
    }
    bytes_free(&text);
    return path;
}

/* A file that is gone has neither size nor date, and gets an identity that no other has. */
static code_identity identity_of(const loaded_code *code, const char *path)
{
    struct stat facts;
    if (*code->build_id.text)
        return code->build_id;
    if (stat(path, &facts) == 0)
        return identity_of_file(&facts);
    tarc_key key = tarc_key_derive((tarc_key){0}, path, strlen(path));
    return identity_of_build((const unsigned char *)&key, sizeof key);
}

static module *new_module(const loaded_code *code)
{
    static const char gone[] = " (deleted)";
    char *path = *code->name == '/' ? NULL : path_of_mapping(code->start);
    module *made = malloc(sizeof *made);
    if (!made || (!path && !(path = strdup(code->name)))) {
        free(made);
        free(path);
        return NULL;
    }
    *made = (module){code->bias, identity_of(code, path), path, NULL};
    size_t length = strlen(path);
    if (length > strlen(gone) && strcmp(path + length - strlen(gone), gone) == 0)
        path[length - strlen(gone)] = '\0';
    return made;
}

module *module_of(const loaded_code *code)
{
    map_entry *entry = code->name ? key_map_insert(&modules, code->key) : NULL;
    if (entry && !entry->pointer)
        entry->pointer = new_module(code);
    return entry ? entry->pointer : NULL;
}

uint64_t site_offset(const site *place)
{
    /* A return address may be in the next line or function already. */
    return (uintptr_t)place->code - place->module->bias - (place->use != SITE_FUNCTION);
}

tarc_id define_in_module(tarc_archive *archive, const site *place)
{
    static const uint8_t uses[] = {[SITE_CALL] = TARC_CODE_CALL,
                                   [SITE_CONSTRUCT] = TARC_CODE_CONSTRUCT,
                                   [SITE_FUNCTION] = TARC_CODE_FUNCTION};
    tarc_id identity = tarc_string(archive, place->module->identity.text);
    tarc_define_code_file(archive, identity, tarc_string(archive, place->module->path));
    return tarc_define_code_region(archive, tarc_string(archive, place->name), place->role,
                                   place->paradigm, uses[place->use], identity, site_offset(place));
}

void modules_forget(void)
{
    modules = (key_map){0};
}

static int names_symbol(struct dl_phdr_info *file, size_t size, void *symbol)
{
    (void)size;
    dynamic_section section = dynamic_of(file);
    const char *texts = dynamic_table(section, DT_STRTAB);
    return texts && !holds(file, (uintptr_t)&modules) &&
           memmem(texts, dynamic_value(section, DT_STRSZ), symbol, strlen(symbol));
}

bool is_imported(const char *symbol)
{
    return dl_iterate_phdr(names_symbol, (void *)symbol) != 0;
}
