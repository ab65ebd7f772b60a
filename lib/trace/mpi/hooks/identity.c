#include "identity.h"

#include <string.h>

enum {
    FAMILY_SIZE = 256,
    /* Deeper things share their ancestor's families, or a loop that replaces a communicator by its
     * own duplicate would make a new family every time. */
    DEEPEST_SCOPE = 8
};

typedef struct family {
    uint64_t made;
    uint64_t scope_life; /* the count starts again with each life of the scope */
} family;

static pthread_mutex_t identity_lock = PTHREAD_MUTEX_INITIALIZER;
static key_map families, identities;

/* Members need not free a thing at the same moment. That matters only if one of them does it just
 * as the count comes round to it, and then for this one thing alone, since the count is not moved.
 */
static identity *first_free(tarc_key family_key, uint64_t place)
{
    for (uint64_t layer = 0;; layer++) {
        const uint64_t position[] = {place, layer};
        tarc_key key = tarc_key_derive(family_key, position, sizeof position);
        identity *thing = find_or_add(&identities, key, sizeof *thing);
        if (thing && thing->lives == 0)
            *thing = (identity){.key = key, .id = TARC_NO_ID};
        if (!thing || !thing->taken)
            return thing;
    }
}

static identity *identity_take(const identity *parent, tarc_key family_key)
{
    identity *scope = parent ? parent->scope : NULL;
    if (scope)
        family_key = tarc_key_derive(scope->key, &family_key, sizeof family_key);
    lock(&identity_lock);
    family *siblings = find_or_add(&families, family_key, sizeof *siblings);
    if (siblings && parent && parent == scope && siblings->scope_life != scope->lives)
        *siblings = (family){.scope_life = scope->lives};
    identity *thing = siblings ? first_free(family_key, siblings->made++ % FAMILY_SIZE) : NULL;
    if (thing) {
        thing->taken = true;
        thing->lives++;
        thing->depth = scope ? scope->depth + 1 : 0;
        thing->scope = thing->depth > DEEPEST_SCOPE ? scope : thing;
    }
    unlock(&identity_lock);
    return thing;
}

void thing_settle(registry *things, tarc_key handle, void *thing, bool freed)
{
    if (!thing || (!freed && registry_put(things, handle, thing)))
        return;
    lock(&identity_lock);
    (*(identity **)thing)->taken = false;
    unlock(&identity_lock);
    free(thing);
}

void *thing_register(registry *things, tarc_key handle, const void *thing, size_t size,
                     const identity *parent, tarc_key family_key)
{
    identity **copy = malloc(size);
    identity *taken = copy ? identity_take(parent, family_key) : NULL;
    if (!taken) {
        free(copy);
        return NULL;
    }
    memcpy(copy, thing, size);
    *copy = taken;
    if (registry_put(things, handle, copy))
        return copy;
    thing_settle(things, handle, copy, true);
    return NULL;
}
