/* How the `tarc run`s of one launch, one for each rank, know of each other. A lone one is rank 0 of
 * 1. They share a directory in the archive, which doc/format.md describes. Each rank has one seat
 * there, so a second command in the same job step is not taken for a part of the first. */
#ifndef TOOLS_RUN_SEAT_H
#define TOOLS_RUN_SEAT_H

#include "support/path.h"

typedef struct seat {
    file_path directory;
    uint32_t rank, size; /* the size is 0 if the launcher does not say */
    int lock;            /* a descriptor, once the seat is taken */
} seat;

/* Touches nothing. */
tarc_status seat_locate(seat *own, const char *archive, const char *job, uint32_t rank,
                        uint32_t size);

/* The same seat, by another path to the archive. */
void seat_move(seat *own, const char *archive);

/* For the one that has created the archive. */
tarc_status seats_create(const seat *own);

typedef enum seating {
    SEATED,
    NO_SEATS,   /* the archive is not this launch's, or not yet */
    SEAT_BUSY,  /* an earlier command of this rank has it, or was killed */
    SEAT_USED,  /* one had it, and has ended */
    SEAT_FAILED /* see tarc_error_message() */
} seating;

seating seat_take(seat *own);
uint32_t seats_taken(const seat *own);

/* When the command has ended. True if no other rank's is running, so that this one sums up; *ended
 * is then the number of ranks that have come and gone. */
bool seat_leave(const seat *own, uint32_t *ended);

/* Last. With `for_all` the directory goes too. */
void seat_release(const seat *own, bool for_all);

#endif
