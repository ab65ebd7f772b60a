#include "write/archive.h"

#include <errno.h>

enum { LARGEST_PARKED_BUFFER = 32 * 1024 };

static void finish_all(parking *parked)
{
    if (parked->count == 0)
        return;
    writers_flush_together(parked->writers, parked->count);
    for (size_t i = 0; i < parked->count; i++)
        writer_finish(parked->writers[i]);
    parked->count = 0;
}

static bool is_short(const location_writer *writer)
{
    return !writer->fault && !writer->handed && writer->file.chunks == 0 &&
           writer->slot->fast.used > 0 && writer->buffer->size <= LARGEST_PARKED_BUFFER;
}

/* A pointer that the program has kept must find a closed writer, as after writer_finish(). */
static bool change_slot(location_writer *writer)
{
    tarc_archive *archive = writer->slot->archive;
    writer_slot *slot;
    pthread_mutex_lock(&archive->lock);
    bool changed = archive_take_slot(archive, &slot) == TARC_OK;
    if (changed) {
        *slot = *writer->slot;
        archive_give_back_slot(archive, writer->slot);
        writer->slot = slot;
    }
    pthread_mutex_unlock(&archive->lock);
    return changed;
}

bool parking_add(location_writer *writer)
{
    const tarc_archive *archive = writer->slot->archive;
    parking *parked = &writer->slot->archive->parked;
    if (!archive->place.shared || !is_short(writer))
        return false;
    int saved_errno = errno;
    pthread_mutex_lock(&parked->lock);
    bool added = parked->is_open && change_slot(writer);
    if (added) {
        writer->binding = NULL;
        parked->writers[parked->count++] = writer;
    }
    if (parked->count == MOST_PARKED)
        finish_all(parked);
    pthread_mutex_unlock(&parked->lock);
    errno = saved_errno;
    return added;
}

static void clear(parking *parked, bool stays_open)
{
    pthread_mutex_lock(&parked->lock);
    parked->is_open &= stays_open;
    finish_all(parked);
    pthread_mutex_unlock(&parked->lock);
}

void parking_clear(void *archive)
{
    clear(&((tarc_archive *)archive)->parked, true);
}

void parking_close(tarc_archive *archive)
{
    clear(&archive->parked, false);
}
