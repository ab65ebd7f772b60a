/* On a network file system a write costs a short thread more than its whole life. Where streams
 * share a file, the writers of such threads wait, with their events in the stage, and end together:
 * when there are enough of them, before the next round of publishing, or at close. */
#ifndef TARC_WRITE_PARKING_H
#define TARC_WRITE_PARKING_H

#include <pthread.h>
#include <tarc/archive.h>

enum { MOST_PARKED = 64 };

typedef struct {
    pthread_mutex_t lock; /* held while they are being ended */
    bool is_open;
    size_t count;
    struct location_writer *writers[MOST_PARKED];
} parking;

/* For a writer that is being closed. False if the caller has to finish it. */
bool parking_add(struct location_writer *writer);

/* Both finish the writers that wait. After the second none is taken. */
void parking_clear(void *archive);
void parking_close(tarc_archive *archive);

#endif
