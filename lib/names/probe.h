/* Addresses in one binary, and what is found out about them. Symbols and debug information are each
 * passed over once for all of them: libdw's own look-ups search from the start every time. */
#ifndef TARC_NAMES_PROBE_H
#define TARC_NAMES_PROBE_H

#include "names/libdw.h"
#include "support/array.h"

/* Its texts are libdw's, or NULL. */
typedef struct {
    uint64_t address;
    size_t owner;  /* the caller's own */
    bool is_entry; /* of a function, which is wanted with the line of its declaration */

    const char *symbol;
    int symbol_rank;
    bool is_stub; /* for a function of another library */

    bool has_unit;
    const char *name, *linkage_name; /* of the innermost function, which may be inlined */
    bool is_inlined;
    const char *directory, *file;
    int line;

    /* For an entry: the jumps that end the function, and those of them that lead to `callee`. */
    const char *callee;
    struct jumps {
        unsigned count;
        uint64_t address;
    } any_jumps, callee_jumps;
} probe;

/* By rising address. */
typedef ARRAY(probe) probe_list;

/* The first at or above an address. */
static inline probe *probe_from(const probe_list *probes, uint64_t address)
{
    size_t low = 0;
    for (size_t high = probes->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (probes->at[middle].address < address)
            low = middle + 1;
        else
            high = middle;
    }
    return probes->at + low;
}

/* Fills in all that follows the symbol, as far as the module has debug information. */
void probe_sources(Dwfl_Module *module, const probe_list *probes);

#endif
