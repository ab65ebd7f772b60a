/* A tarc archive as OTF2's readers see it: as written, or unified by the normaliser. */
#ifndef TARC_OTF2_READER_VIEW_H
#define TARC_OTF2_READER_VIEW_H

#include "otf2/drop_in/handle.h"
#include "otf2/normalise/translation.h"

#include <pthread.h>

typedef struct view_location {
    uint64_t id;
    const tarc_location_info *stored; /* NULL for a placeholder */
    bool steps_back;                  /* in a unified view: some of its times have to move */
    const void *_Atomic reader;       /* whoever is to hear of its damage */
} view_location;

typedef ARRAY(const tarc_definition *) definition_refs;

/* Threads may share it once it is open. */
typedef struct view {
    tarc_reader *archive;
    char *path;
    translation *unified; /* NULL if it goes as written */
    bool renumbers;       /* some id in an event is not the one that the archive's reader gives */
    definition_refs definitions, markers;
    uint64_t defined_locations;
    ARRAY(view_location) locations; /* first the archive's, in its order */
    id_map location_by_id, region_by_context;

    pthread_mutex_t lock; /* over the spare ones */
    ARRAY(translation *) spare_translators;
} view;

/* Takes over the archive. Close the view whatever the result. A unified one reads all events,
 * since they can add to the definitions. */
tarc_status view_open(view *self, tarc_reader *archive, const char *path);
void view_close(view *self);

view_location *view_find_location(const view *self, uint64_t id);

/* For one thread to translate events with, in a unified view. NULL if memory ran out. */
translation *view_borrow_translator(view *self);
void view_return_translator(view *self, translation *translator);

/* Warns of what the job itself did not record. */
void view_warn(view *self);

/* Reports damage that belongs to no location, or to one of `reader`, from problem *seen on. */
OTF2_ErrorCode view_check(view *self, const void *reader, size_t *seen);

#endif
