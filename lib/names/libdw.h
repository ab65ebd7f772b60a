/* The functions of elfutils that tarc calls. They are loaded when a name is first looked for, so
 * that a traced process starts without them. */
#ifndef TARC_NAMES_LIBDW_H
#define TARC_NAMES_LIBDW_H

#include "support/code.h"
#include "support/status.h"

#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>

/* None of these asks a debuginfod server. dwfl_standard_find_debuginfo() would. */
#define EACH_LIBDW_FUNCTION(X)                                                                     \
    X(dwarf_attr_integrate)                                                                        \
    X(dwarf_child)                                                                                 \
    X(dwarf_cu_die)                                                                                \
    X(dwarf_filesrc)                                                                               \
    X(dwarf_formaddr)                                                                              \
    X(dwarf_formref_die)                                                                           \
    X(dwarf_formstring)                                                                            \
    X(dwarf_formudata)                                                                             \
    X(dwarf_get_units)                                                                             \
    X(dwarf_getsrc_die)                                                                            \
    X(dwarf_getsrcfiles)                                                                           \
    X(dwarf_hasattr)                                                                               \
    X(dwarf_lineno)                                                                                \
    X(dwarf_linesrc)                                                                               \
    X(dwarf_ranges)                                                                                \
    X(dwarf_siblingof)                                                                             \
    X(dwarf_tag)                                                                                   \
    X(dwelf_elf_gnu_build_id)                                                                      \
    X(dwfl_begin)                                                                                  \
    X(dwfl_build_id_find_debuginfo)                                                                \
    X(dwfl_end)                                                                                    \
    X(dwfl_module_build_id)                                                                        \
    X(dwfl_module_getdwarf)                                                                        \
    X(dwfl_module_getelf)                                                                          \
    X(dwfl_module_getsym_info)                                                                     \
    X(dwfl_module_getsymtab)                                                                       \
    X(dwfl_report_elf)                                                                             \
    X(dwfl_report_end)                                                                             \
    X(elf_begin)                                                                                   \
    X(elf_end)                                                                                     \
    X(elf_rawfile)                                                                                 \
    X(gelf_getehdr)                                                                                \
    X(gelf_getphdr)

#define AS_POINTER(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses) */
extern struct libdw {
    EACH_LIBDW_FUNCTION(AS_POINTER)
} libdw;

/* Fills `libdw`, once. TARC_ERROR_NOT_FOUND if the library is missing or too old. */
tarc_status libdw_load(void);

/* As the source has it, for the caller to free. NULL unless it is a C++ symbol. */
char *demangled(const char *symbol);

#endif
