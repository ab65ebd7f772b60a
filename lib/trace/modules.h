/* The program and its libraries, as they are loaded. Callers are in the shelter. */
#ifndef TRACE_MODULES_H
#define TRACE_MODULES_H

#include "source.h"
#include "support/code.h"

/* One build at one address. It is never freed, and may have been unloaded. */
typedef struct module {
    uintptr_t bias; /* added to the addresses in its file */
    code_identity identity;
    char *path;
    struct symbol_table *symbols; /* NULL until a filter needs them */
} module;

/* What the loader says of the one that holds an address, for as long as that stays loaded. */
typedef struct loaded_code {
    const void *address;
    const char *name; /* NULL if the address is in none, as generated code is */
    uintptr_t bias, start;
    code_identity build_id;
    tarc_key key;
} loaded_code;

/* May take the loader's lock, under which the program's code may run: so hold none. */
loaded_code ask_loader(const void *address);

/* Callers take turns. NULL if there is none, or memory ran out. */
module *module_of(const loaded_code *code);

/* In a forked child, if another thread had its turn. */
void modules_forget(void);

/* For a site that has a module: its address in that file, and its CodeRegion. */
uint64_t site_offset(const site *place);
tarc_id define_in_module(tarc_archive *archive, const site *place);

/* Whether any loaded file but the tracer names this symbol. */
bool is_imported(const char *symbol);

#endif
