#include "names/binary.h"

#include "names/probe.h"
#include "support/path.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    Dwfl *session;
    Dwfl_Module *module;
    probe_list probes;
} binary;

/* An archive may name anything, such as a pipe. */
static int open_regular(const char *path, struct stat *facts)
{
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (file < 0 || (fstat(file, facts) == 0 && S_ISREG(facts->st_mode)))
        return file;
    close(file);
    return -1;
}

static code_identity identity_of(int file, const struct stat *facts)
{
    Elf *image = libdw.elf_begin(file, ELF_C_READ_MMAP, NULL);
    const void *build_id;
    ssize_t size = image ? libdw.dwelf_elf_gnu_build_id(image, &build_id) : 0;
    code_identity identity =
        size > 0 ? identity_of_build(build_id, (size_t)size) : identity_of_file(facts);
    libdw.elf_end(image);
    return identity;
}

static int open_build(const char *path, const char *identity)
{
    struct stat facts;
    int file = open_regular(path, &facts);
    if (file < 0 || strcmp(identity_of(file, &facts).text, identity) == 0)
        return file;
    close(file);
    return -1;
}

/* In the system's directory by its build id, or else where gdb looks for what the binary names. */
static int find_debug_file(Dwfl_Module *module, void **own, const char *name, Dwarf_Addr base,
                           const char *path, const char *link, GElf_Word crc, char **found)
{
    static const char *const around[][2] = {{"", ""}, {"", ".debug/"}, {"/usr/lib/debug", ""}};
    int file = libdw.dwfl_build_id_find_debuginfo(module, own, name, base, path, link, crc, found);
    const unsigned char *build_id;
    int size = libdw.dwfl_module_build_id(module, &build_id, &(GElf_Addr){0});
    for (size_t i = 0; file < 0 && link && size > 0 && i < sizeof around / sizeof *around; i++) {
        file_path place;
        if (path_format(&place, "%s%.*s%s%s", around[i][0], (int)(basename(path) - path), path,
                        around[i][1], link) == TARC_OK)
            file = open_build(place.text, identity_of_build(build_id, (size_t)size).text);
    }
    return file;
}

static tarc_status binary_open(binary *self, const char *path, const char *identity)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = find_debug_file};
    TRY(libdw_load());
    NEED(self->session = libdw.dwfl_begin(&callbacks));
    int file = open_build(path, identity);
    if (file >= 0 &&
        !(self->module = libdw.dwfl_report_elf(self->session, "", path, file, 0, true)))
        close(file);
    libdw.dwfl_report_end(self->session, NULL, NULL);
    return self->module ? TARC_OK
                        : tarc_set_error(TARC_ERROR_NOT_FOUND, 0,
                                         "'%s' cannot be read, or has been built again", path);
}

/* An address past a symbol's end is in none: stripping leaves gaps. */
static void probe_symbols(const binary *self)
{
    const probe *end = self->probes.at + self->probes.count;
    for (int i = 1, count = libdw.dwfl_module_getsymtab(self->module); i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr start;
        GElf_Word section;
        const char *name =
            libdw.dwfl_module_getsym_info(self->module, i, &symbol, &start, &section, NULL, NULL);
        int rank = name && *name && start > 0 ? symbol_rank(symbol.st_info) : 0;
        for (probe *found = probe_from(&self->probes, start);
             rank > 0 && found < end &&
             (found->address == start || found->address - start < symbol.st_size);
             found++) {
            if (rank <= found->symbol_rank || (found->is_entry && found->address != start))
                continue;
            found->symbol = name;
            found->symbol_rank = rank;
            found->is_stub = section == SHN_UNDEF;
        }
    }
}

static int by_address(const void *left, const void *right)
{
    ORDER(((const probe *)left)->address, ((const probe *)right)->address);
    return 0;
}

static const uint8_t *code_at(Elf *image, const GElf_Ehdr *header, uint64_t address, size_t size)
{
    GElf_Phdr segment;
    for (int i = 0; i < header->e_phnum && libdw.gelf_getphdr(image, i, &segment); i++) {
        uint64_t inside = address - segment.p_vaddr;
        if (segment.p_type != PT_LOAD || inside >= segment.p_filesz)
            continue;
        size_t file_size;
        const char *file = libdw.elf_rawfile(image, &file_size);
        uint64_t offset = segment.p_offset + inside;
        return file && offset < file_size && size <= file_size - offset
                   ? (const uint8_t *)file + offset
                   : NULL;
    }
    return NULL;
}

/* Where a direct call leads that has its last byte at `last`; or 0. */
static uint64_t call_target(const binary *self, uint64_t last)
{
    enum { X86_CALL = 0xe8, ARM_BRANCH_WITH_LINK = 0x25 };
    GElf_Ehdr header;
    Elf *image = libdw.dwfl_module_getelf(self->module, &(GElf_Addr){0});
    const uint8_t *code =
        image && libdw.gelf_getehdr(image, &header) ? code_at(image, &header, last - 4, 5) : NULL;
    uint32_t word;
    if (!code)
        return 0;
    memcpy(&word, code + 1, sizeof word);
    if (header.e_machine == EM_X86_64 && *code == X86_CALL)
        return last + 1 + (uint64_t)(int32_t)word;
    if (header.e_machine == EM_AARCH64 && word >> 26 == ARM_BRANCH_WITH_LINK)
        return last - 3 + (uint64_t)((int32_t)(word << 6) / 16);
    return 0;
}

/* A function whose last act is a call jumps instead, and the callee returns to that function's
 * caller. The call before the return address then leads to a function of the binary's own, where
 * it would otherwise lead to the linker's stub. */
static tarc_status probe_jumpers(binary *self, const code_name *names, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const code_place *place = &names[i].place;
        uint64_t target = place->use == TARC_CODE_FUNCTION ? 0 : call_target(self, place->offset);
        NEED(!target ||
             ARRAY_PUSH(self->probes, (probe){target, i, true, .callee = place->region}));
    }
    SORT(self->probes, by_address);
    probe_symbols(self);
    size_t kept = 0;
    for (const probe *each = self->probes.at; each < self->probes.at + self->probes.count; each++)
        if (each->symbol && !each->is_stub)
            self->probes.at[kept++] = *each;
    self->probes.count = kept;
    if (kept > 0)
        probe_sources(self->module, &self->probes);
    return TARC_OK;
}

/* The jump itself if it can be told which, and else only its function. */
static probe probe_of_jumper(const probe *jumper)
{
    struct jumps jumps = jumper->callee_jumps.count ? jumper->callee_jumps : jumper->any_jumps;
    return jumps.count == 1 ? (probe){jumps.address, .owner = jumper->owner}
                            : (probe){jumper->address, .owner = jumper->owner, .is_entry = true};
}

static tarc_status probe_places(binary *self, const code_name *names, size_t count)
{
    NEED(ARRAY_RESERVE(self->probes, count));
    TRY(probe_jumpers(self, names, count));
    probe_list jumpers = self->probes;
    self->probes = (probe_list){calloc(count, sizeof(probe)), count, count};
    for (size_t i = 0; self->probes.at && i < count; i++)
        self->probes.at[i] =
            (probe){names[i].place.offset, i, .is_entry = names[i].place.use == TARC_CODE_FUNCTION};
    for (size_t i = 0; self->probes.at && i < jumpers.count; i++)
        self->probes.at[jumpers.at[i].owner] = probe_of_jumper(&jumpers.at[i]);
    free(jumpers.at);
    NEED(self->probes.at);
    SORT(self->probes, by_address);
    probe_symbols(self);
    probe_sources(self->module, &self->probes);
    return TARC_OK;
}

static bool is_mangled(const char *symbol)
{
    return symbol && (strncmp(symbol, "_Z", 2) == 0 || strstr(symbol, "_MOD_"));
}

/* Only a mangled name has the class or module. A static function has it only as its symbol. */
static const char *caller_of(const probe *found)
{
    if (is_mangled(found->linkage_name))
        return found->linkage_name;
    return found->name && (found->is_inlined || !is_mangled(found->symbol)) ? found->name
                                                                            : found->symbol;
}

static char *shortened(arena *memory, const char *symbol, bool whole)
{
    char *copy = arena_text(memory, symbol ? symbol : "");
    if (copy)
        copy[symbol_length(copy, whole)] = '\0';
    return copy;
}

static const char *readable(arena *memory, char *symbol)
{
    char *of_cxx = symbol ? demangled(symbol) : NULL;
    const char *name = of_cxx ? arena_text(memory, of_cxx) : symbol;
    free(of_cxx);
    if (symbol)
        tidy_fortran_name(symbol);
    return name;
}

static const char *whole_path(arena *memory, const probe *found)
{
    file_path path;
    if (!found->file || *found->file == '/' || !found->directory || *found->directory != '/' ||
        path_format(&path, "%s/%s", found->directory, found->file) != TARC_OK)
        return arena_text(memory, found->file ? found->file : "");
    return arena_text(memory, path.text);
}

static tarc_status take_name(code_name *name, const probe *found, arena *memory)
{
    bool is_function = name->place.use == TARC_CODE_FUNCTION;
    name->symbol = shortened(memory, is_function ? found->symbol : NULL, false);
    name->function = readable(
        memory, shortened(memory, is_function ? found->symbol : caller_of(found), !is_function));
    name->file = whole_path(memory, found);
    name->line = found->line > 0 && (is_function || !found->is_entry) ? (uint64_t)found->line : 0;
    NEED(name->symbol && name->function && name->file);
    return TARC_OK;
}

tarc_status binary_find_names(const char *path, code_name *names, size_t count, arena *memory)
{
    binary self = {0};
    tarc_status status = binary_open(&self, path, names->place.identity);
    if (status == TARC_OK)
        status = probe_places(&self, names, count);
    for (size_t i = 0; status == TARC_OK && i < count; i++)
        status = take_name(&names[self.probes.at[i].owner], &self.probes.at[i], memory);
    free(self.probes.at);
    if (self.session)
        libdw.dwfl_end(self.session);
    return status;
}
