/* Sites that are known by an address in the code. */
#include "source.h"
#include "symbols.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

enum { SLOTS = 1024 };
static site *_Atomic slots[SLOTS];
const site_cache *_Atomic known_sites = &(const site_cache){SLOTS - 1, slots};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static key_map all_sites;

static void name_construct(site *made)
{
    const char *call = (const char *)made->code - 1;
    Dl_info found;
    char *symbol =
        function_symbol(dladdr(call, &found) && found.dli_saddr ? found.dli_saddr : call);
    char *name;
    if (symbol && asprintf(&name, "%s in %s", made->name, readable_name(symbol)) >= 0)
        made->name = made->symbol = name;
    free(symbol);
    site_set_up(made, made->excluded);
}

static site *new_site(site *kind, const void *code)
{
    site *made = malloc(sizeof *made);
    if (!made)
        return NULL;
    *made = (site){kind->name, kind->symbol, kind->paradigm, kind->role, kind->excluded,
                   TARC_NO_ID, kind->use,    kind,           code,       NULL};
    if (kind->use == SITE_CONSTRUCT)
        name_construct(made);
    return made;
}

site *site_at_slowly(site *kind, const void *code)
{
    pthread_mutex_lock(&lock);
    map_entry *entry = key_map_insert(&all_sites, (tarc_key){(uintptr_t)code, (uintptr_t)kind});
    if (entry && !entry->pointer)
        entry->pointer = new_site(kind, code);
    site *found = entry ? entry->pointer : NULL;
    pthread_mutex_unlock(&lock);
    slots[site_cache_home(code) % SLOTS] = found;
    return found ? found : kind;
}
