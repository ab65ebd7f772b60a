/* Sites that are known by an address in the code. Their names are found after the run. */
#include "symbols.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

enum { FIRST_SLOTS = 1024, SLOTS_FOR_EACH = 4 };

/* Threads read it without a lock, so one that is outgrown is never freed. */
static site *_Atomic first_slots[FIRST_SLOTS];
const site_cache *_Atomic known_sites = &(const site_cache){FIRST_SLOTS - 1, first_slots};

static pthread_mutex_t sites_lock = PTHREAD_MUTEX_INITIALIZER;
static key_map all_sites; /* by address, kind and module */
static atomic_bool has_sites;
static atomic_uint unloading; /* the calls of dlclose() that are under way */

static bool wants_call_sites(void)
{
    static bool is_read, wanted = true;
    const char *text = is_read ? NULL : setting("TARC_SITES");
    is_read = true;
    if (text && parse_switch(text, &wanted) != TARC_OK)
        warn_once("TARC_SITES is '%s', not 0 or 1; taking it as 1", text);
    return wanted;
}

/* Patterns are matched with the name that readers will show, without its file and line. */
static void apply_filters(site *place)
{
    char *function = function_name(place->module, site_offset(place), place->use != SITE_FUNCTION);
    char *construct = NULL;
    if (function && place->use == SITE_CONSTRUCT &&
        asprintf(&construct, "%s in %s", place->name, function) < 0)
        construct = NULL;
    site shown = {.name = construct ? construct : function};
    if (shown.name) {
        site_set_up(&shown, place->excluded);
        place->excluded = shown.excluded;
    }
    free(construct);
    free(function);
}

/* Without a module it is the plain region: an address would differ from rank to rank. */
static site *new_site(site *kind, const void *code, module *in)
{
    site *made = malloc(sizeof *made);
    if (!made)
        return NULL;
    *made =
        (site){kind->name,           kind->symbol,     kind->paradigm, kind->role,   kind->excluded,
               .region = TARC_NO_ID, .use = kind->use, .kind = kind,   .code = code, .module = in};
    if (in && kind->use != SITE_CALL && (kind->excluded || setting("TARC_EXCLUDE")))
        apply_filters(made);
    return made;
}

/* A site's slot, or the empty one where it would go. */
static site *_Atomic *slot_of(const site_cache *cache, const site *kind, const void *code,
                              site **found)
{
    for (size_t slot = site_cache_home(kind, code);; slot++) {
        *found = atomic_load_explicit(&cache->slots[slot & cache->mask], memory_order_acquire);
        if (!*found || ((*found)->code == code && (*found)->kind == kind))
            return &cache->slots[slot & cache->mask];
    }
}

/* The larger one starts empty, and fills as sites are asked for again. */
static bool make_room(void)
{
    size_t slots = known_sites->mask + 1;
    if (all_sites.count * SLOTS_FOR_EACH <= slots)
        return true;
    site_cache *larger = calloc(1, sizeof *larger + SLOTS_FOR_EACH * slots * sizeof(site *));
    if (!larger)
        return false;
    *larger = (site_cache){SLOTS_FOR_EACH * slots - 1, (site * _Atomic *)(larger + 1)};
    known_sites = larger;
    return true;
}

/* A dlclose() that begins after the last line empties the cache itself. */
static void remember(site *place)
{
    site *earlier;
    if (!make_room())
        return;
    site *_Atomic *slot = slot_of(known_sites, place->kind, place->code, &earlier);
    has_sites = true;
    *slot = place;
    if (unloading > 0)
        *slot = NULL;
}

static site *learn_site(site *kind, const void *code)
{
    loaded_code loaded = ask_loader((const char *)code - (kind->use != SITE_FUNCTION));
    pthread_mutex_lock(&sites_lock);
    module *in = kind->use != SITE_CALL || wants_call_sites() ? module_of(&loaded) : NULL;
    const void *const identity[] = {code, kind, in};
    map_entry *entry =
        key_map_insert(&all_sites, tarc_key_derive((tarc_key){0}, identity, sizeof identity));
    if (entry && !entry->pointer)
        entry->pointer = new_site(kind, code, in);
    site *found = entry ? entry->pointer : NULL;
    if (found)
        remember(found);
    pthread_mutex_unlock(&sites_lock);
    return found ? found : kind;
}

site *site_at_slowly(site *kind, const void *code)
{
    site *found;
    slot_of(known_sites, kind, code, &found);
    return found ? found : SHELTERED(learn_site, kind, code);
}

static void forget_addresses(void)
{
    const site_cache *cache = known_sites;
    for (size_t slot = 0; has_sites && slot <= cache->mask; slot++)
        if (cache->slots[slot])
            cache->slots[slot] = NULL;
}

/* The next library may get the same addresses, even before this returns. So until then the loader
 * is asked about every address, also those of the library's destructors. */
TARC_API int dlclose(void *handle)
{
    static int (*_Atomic real_dlclose)(void *);
    if (!real_dlclose)
        real_dlclose = (int (*)(void *))dlsym(RTLD_NEXT, "dlclose");
    unloading++;
    forget_addresses();
    session.unloadings++;
    int result = real_dlclose(handle);
    session.unloadings++;
    unloading--;
    return result;
}

/* Another thread may have been halfway through a change. */
static void recover_in_child(void)
{
    if (pthread_mutex_trylock(&sites_lock) != 0) {
        all_sites = (key_map){0};
        modules_forget();
        forget_addresses();
    }
    pthread_mutex_init(&sites_lock, NULL);
}

__attribute__((constructor(102))) static void watch_for_forks(void)
{
    if (session_output())
        pthread_atfork(NULL, NULL, recover_in_child);
}

/* Loading allocates, which an instrumented function must not. */
__attribute__((constructor)) static void prepare_filters(void)
{
    if (!session_output() || !setting("TARC_EXCLUDE") || !is_imported("__cyg_profile_func_enter"))
        return;
    bool was_inside = this_thread.inside;
    this_thread.inside = true;
    prepare_to_demangle();
    this_thread.inside = was_inside;
}
