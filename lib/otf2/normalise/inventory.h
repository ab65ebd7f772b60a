/* The definitions of an archive, as OTF2's readers want them: every id defined once, counting
 * up from 0, and each definition after those it refers to. Location ids stay as they are. */
#ifndef TARC_OTF2_NORMALISE_INVENTORY_H
#define TARC_OTF2_NORMALISE_INVENTORY_H

#include "otf2/normalise/definition_list.h"
#include "support/map.h"
#include "support/status.h"

#include <tarc/reader.h>

/* Domains of inventory.ids. Those below the first are the spaces, and map the archive's ids. */
enum { DOMAIN_COPIED = TARC_SPACE_NONE + 1, DOMAIN_SHARED, DOMAIN_KIND_NAME, DOMAIN_FIELD };

typedef struct inventory {
    tarc_reader *reader;
    tarc_status status; /* the first failure; after it, the ids given out mean nothing */
    definition_list definitions;
    key_map ids;
    uint64_t next_id[TARC_SPACE_NONE];
    uint64_t kept_below[TARC_SPACE_NONE]; /* the ids below it are defined, and keep their numbers */
    const tarc_definition *all_ranks[UINT8_MAX + 1]; /* each paradigm's COMM_LOCATIONS group */
    unsigned depth;
    bool is_final; /* it has been given out, so that adding to it is a failure */
    uint64_t placeholders, absent_ranks, duplicates, cycles;
} inventory;

/* What the use of an id tells about its missing definition. */
typedef struct id_use {
    const tarc_event *event; /* that refers to it, or NULL */
    uint32_t type;           /* of an attribute */
} id_use;

static inline bool is_marker_kind(uint32_t number)
{
    return number == TARC_DEFINITION_MARKER_KIND || number == TARC_DEFINITION_MARKER;
}

static inline bool is_otf2_kind(uint32_t number)
{
    const tarc_kind *kind = tarc_kind_of(number);
    return kind && (!(kind->flags & TARC_KIND_NOT_OTF2) || is_marker_kind(number));
}

static inline size_t value_count(const tarc_kind *kind, size_t item_count)
{
    return kind->field_count + item_count * kind->item_width;
}

/* Adds a definition whose references are new ids already, and returns its id. */
uint64_t inventory_add(inventory *self, const tarc_definition *definition);
tarc_id inventory_text(inventory *self, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
tarc_id inventory_empty_text(inventory *self);

void inventory_free(inventory *self);
void inventory_remember(inventory *self, uint32_t domain, uint64_t key, uint64_t id);

/* Whether any id that was asked for got another number. */
bool inventory_renumbers(const inventory *self);

/* Leaves *id alone if nothing was remembered. */
static inline bool inventory_recall(const inventory *self, uint32_t domain, uint64_t key,
                                    uint64_t *id)
{
    return key_map_get(&self->ids, (tarc_key){key, domain}, id);
}

/* In placeholders.c. Both return the new id. */
uint64_t add_placeholder(inventory *self, tarc_space space, uint64_t id, id_use use);
uint64_t add_idle_location(inventory *self, const char *name);

/* In renumber.c. The first copies the archive's definitions, except ClockProperties. The second
 * gives the new id for one of the archive's; one that nobody defined gets a placeholder. */
void inventory_fill(inventory *self, tarc_reader *reader);
uint64_t inventory_resolve(inventory *self, tarc_space space, uint64_t id, id_use use);

#endif
