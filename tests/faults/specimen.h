/* A small archive that uses every kind of record. The same arguments give the same events. */
#ifndef TARC_TESTS_FAULTS_SPECIMEN_H
#define TARC_TESTS_FAULTS_SPECIMEN_H

#include "common.h"

enum {
    SPECIMEN_NATIVE = 1,     /* two ranks whose ids are unified */
    SPECIMEN_DECLARED = 2,   /* a process with ids of its own, mapping tables and clock offsets */
    SPECIMEN_UNFINISHED = 4, /* nobody closes, and the last events stay staged */
    SPECIMEN_TAIL = 16,      /* the smallest bounded tail, after more than it holds */
    SPECIMEN_SHARED = 8      /* a file of events for each process */
};

/* Each location gets `chunks` chunks of `chunk_events` events, and then half a chunk. */
void specimen_write(const char *path, unsigned flags, unsigned chunks, unsigned chunk_events);

/* Packs an archive into a new file, with CRCs of 0: tarc's reader does not look at them. */
tarc_status specimen_pack(const char *path, const char *packed);

#endif
