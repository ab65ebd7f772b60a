/* Functions, files and lines, from DWARF. */
#include "names/probe.h"

#include <dwarf.h>
#include <string.h>
#include <strings.h>

enum { DEEPEST_SCOPE = 256 };

typedef struct {
    const probe_list *probes;
    Dwarf_Addr bias;
} search;

/* Goes through the probes in an entry's code that no earlier unit has answered. */
typedef struct {
    const search *in;
    Dwarf_Die *entry;
    ptrdiff_t next_range;
    Dwarf_Addr base;
    probe *next, *end;
} tour;

static probe *next_probe(tour *self)
{
    for (;;) {
        while (self->next != self->end)
            if (!self->next++->has_unit)
                return self->next - 1;
        Dwarf_Addr start, end;
        self->next_range =
            libdw.dwarf_ranges(self->entry, self->next_range, &self->base, &start, &end);
        if (self->next_range <= 0)
            return NULL;
        /* The linker leaves ranges that start near 0 for the code that it discards. */
        if (start > 1 && end + self->in->bias > start + self->in->bias) {
            self->next = probe_from(self->in->probes, start + self->in->bias);
            self->end = probe_from(self->in->probes, end + self->in->bias);
        }
    }
}

static const char *text_of(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute room;
    return libdw.dwarf_formstring(libdw.dwarf_attr_integrate(entry, name, &room));
}

static bool address_of(Dwarf_Die *entry, unsigned name, Dwarf_Addr *address)
{
    Dwarf_Attribute room;
    return libdw.dwarf_formaddr(libdw.dwarf_attr_integrate(entry, name, &room), address) == 0;
}

static bool entry_of(Dwarf_Die *entry, unsigned name, Dwarf_Die *found)
{
    Dwarf_Attribute room;
    return libdw.dwarf_formref_die(libdw.dwarf_attr_integrate(entry, name, &room), found);
}

/* dwarf_decl_file() of elfutils 0.188 aborts for a unit in a file of its own. */
static void take_declaration(probe *found, Dwarf_Die *function)
{
    Dwarf_Attribute room;
    Dwarf_Word line, index;
    Dwarf_Die unit;
    Dwarf_Files *files;
    if (libdw.dwarf_formudata(libdw.dwarf_attr_integrate(function, DW_AT_decl_line, &room),
                              &line) != 0 ||
        libdw.dwarf_formudata(libdw.dwarf_attr_integrate(function, DW_AT_decl_file, &room),
                              &index) != 0 ||
        !libdw.dwarf_cu_die(room.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
        libdw.dwarf_getsrcfiles(&unit, &files, NULL) != 0)
        return;
    found->file = libdw.dwarf_filesrc(files, index, NULL, NULL);
    found->line = (int)line;
}

static void take_function(probe *found, Dwarf_Die *function, bool is_inlined)
{
    if (found->is_entry && is_inlined)
        return;
    found->is_inlined = is_inlined;
    found->name = text_of(function, DW_AT_name);
    if (!(found->linkage_name = text_of(function, DW_AT_linkage_name)))
        found->linkage_name = text_of(function, DW_AT_MIPS_linkage_name);
    if (found->is_entry)
        take_declaration(found, function);
}

/* Fortran has a name in lower case, and with an underscore and more behind it. */
static bool leads_to(Dwarf_Die *call, const char *callee)
{
    Dwarf_Die target;
    if (!entry_of(call, DW_AT_call_origin, &target) &&
        !entry_of(call, DW_AT_abstract_origin, &target))
        return false;
    const char *name = text_of(&target, DW_AT_name);
    size_t length = strlen(callee);
    return name && strncasecmp(name, callee, length) == 0 && (!name[length] || name[length] == '_');
}

static void take_call(const search *self, Dwarf_Die *call, Dwarf_Die *function)
{
    if (!libdw.dwarf_hasattr(call, DW_AT_call_tail_call) &&
        !libdw.dwarf_hasattr(call, DW_AT_GNU_tail_call))
        return;
    Dwarf_Addr jump;
    if (address_of(call, DW_AT_call_return_pc, &jump) || address_of(call, DW_AT_low_pc, &jump))
        jump--;
    else if (!address_of(call, DW_AT_call_pc, &jump))
        return;
    tour inside = {self, .entry = function};
    for (probe *found; (found = next_probe(&inside));) {
        if (!found->callee)
            continue;
        found->any_jumps = (struct jumps){found->any_jumps.count + 1, jump + self->bias};
        if (leads_to(call, found->callee))
            found->callee_jumps = (struct jumps){found->callee_jumps.count + 1, jump + self->bias};
    }
}

/* A function may be described inside a type or another function, and yet have its code elsewhere.
 * `function` is the one around `parent` that is not inlined, or NULL. */
static void search_below(const search *self, Dwarf_Die *parent, Dwarf_Die *function, int depth)
{
    Dwarf_Die entry;
    if (depth == DEEPEST_SCOPE || libdw.dwarf_child(parent, &entry) != 0)
        return;
    do {
        int tag = libdw.dwarf_tag(&entry);
        tour inside = {self, .entry = &entry};
        if (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine)
            for (probe *found; (found = next_probe(&inside));)
                take_function(found, &entry, tag == DW_TAG_inlined_subroutine);
        if (function && (tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site))
            take_call(self, &entry, function);
        search_below(self, &entry, tag == DW_TAG_subprogram ? &entry : function, depth + 1);
    } while (libdw.dwarf_siblingof(&entry, &entry) == 0);
}

static void take_line(const search *self, Dwarf_Die *unit, probe *found)
{
    Dwarf_Line *row = libdw.dwarf_getsrc_die(unit, found->address - self->bias);
    found->directory = text_of(unit, DW_AT_comp_dir);
    if (row && libdw.dwarf_lineno(row, &found->line) == 0)
        found->file = libdw.dwarf_linesrc(row, NULL, NULL);
}

/* `split` has the entries if they are in a file of their own. Several units may claim an inline
 * function's code, and the first is the one that the linker kept. */
static void search_unit(const search *self, Dwarf_Die *unit, Dwarf_Die *split)
{
    tour first = {self, .entry = unit}, last = first;
    probe *found = next_probe(&first);
    if (!found)
        return;
    for (; found; found = next_probe(&first))
        take_line(self, unit, found);
    search_below(self, split->addr ? split : unit, NULL, 0);
    while ((found = next_probe(&last)))
        found->has_unit = true;
}

/* Units are asked one by one, since clang writes no table of their addresses. */
void probe_sources(Dwfl_Module *module, const probe_list *probes)
{
    search self = {.probes = probes};
    Dwarf *dwarf = libdw.dwfl_module_getdwarf(module, &self.bias);
    Dwarf_Die unit, split;
    uint8_t type;
    for (Dwarf_CU *at = NULL;
         dwarf && libdw.dwarf_get_units(dwarf, at, &at, NULL, &type, &unit, &split) == 0;)
        if (type == DW_UT_compile || type == DW_UT_skeleton)
            search_unit(&self, &unit, &split);
}
