#include "coll/rendezvous.h"

#include "base/host.h"
#include "coll/roll.h"
#include "support/map.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct {
    roll_member self;
    file_path archive, hall, room;
    bool in_room;
    id_map sent, received; /* how many messages, by peer */
    failure fault;         /* after one, nobody is waited for again */
} rendezvous;

enum { MESSAGE_NAME_BYTES = 48 };

static tarc_status name_message(char name[MESSAGE_NAME_BYTES], uint32_t sender, id_map *counts,
                                uint32_t peer)
{
    uint64_t number = 0;
    id_map_get(counts, peer, &number);
    snprintf(name, MESSAGE_NAME_BYTES, "%" PRIu32 "-%" PRIu64, sender, number);
    return id_map_put(counts, peer, number + 1) ? TARC_OK : fail_memory();
}

static tarc_status convene(rendezvous *meeting)
{
    TRY(failure_raise(&meeting->fault));
    if (!meeting->in_room)
        TRY(roll_call_again(&meeting->self, meeting->room.text));
    meeting->in_room = true;
    return TARC_OK;
}

static tarc_status post(rendezvous *meeting, uint32_t to, const void *data, size_t size)
{
    char name[MESSAGE_NAME_BYTES];
    file_path mailbox;
    TRY(convene(meeting));
    TRY(name_message(name, meeting->self.rank, &meeting->sent, to));
    TRY(roll_mailbox(&mailbox, meeting->room.text, to));
    return mailbox_put(mailbox.text, name, &(bytes){.data = (uint8_t *)data, .size = size});
}

static tarc_status collect(rendezvous *meeting, uint32_t from, void *data, size_t size)
{
    char name[MESSAGE_NAME_BYTES];
    file_path mailbox;
    TRY(convene(meeting));
    TRY(name_message(name, from, &meeting->received, from));
    TRY(roll_mailbox(&mailbox, meeting->room.text, meeting->self.rank));
    patience wait = patience_begin(meeting->self.deadline);
    do {
        input_file file;
        TRY(mailbox_look(mailbox.text, name, &file));
        if (file.descriptor < 0)
            continue;
        tarc_status status = input_close(&file, input_read(&file, data, size, 0));
        unlink(file.name.text);
        return status;
    } while (patience_pause(&wait, mailbox.text));
    return tarc_set_error(TARC_ERROR_TIMEOUT, 0,
                          "rank %" PRIu32 " came for '%s', but then was silent for %.3g s: it, or "
                          "a rank that it waits for, may have died",
                          from, meeting->archive.text, (double)meeting->self.deadline / 1e9);
}

static int send_file(void *context, uint32_t to, const void *data, size_t size)
{
    rendezvous *meeting = context;
    failure_keep(&meeting->fault, post(meeting, to, data, size));
    return meeting->fault.status;
}

static int receive_file(void *context, uint32_t from, void *data, size_t size)
{
    rendezvous *meeting = context;
    failure_keep(&meeting->fault, collect(meeting, from, data, size));
    return meeting->fault.status;
}

static void leave(rendezvous *meeting)
{
    if (meeting->in_room)
        roll_leave(&meeting->self, meeting->room.text);
    meeting->in_room = false;
    if (*meeting->hall.text)
        rmdir(meeting->hall.text);
    *meeting->hall.text = '\0';
}

static void release(void *context)
{
    rendezvous *meeting = context;
    leave(meeting);
    id_map_free(&meeting->sent);
    id_map_free(&meeting->received);
    free(meeting);
}

/* Ranks may spell the directory differently, so only the archive's own name counts. */
static tarc_status name_hall(rendezvous *meeting, const tarc_options *options)
{
    const char *path = meeting->archive.text, *name = strrchr(path, '/');
    const char *texts[] = {name, options->job, options->world};
    tarc_key key = {0};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        key = tarc_key_derive(key, texts[i], strlen(texts[i]));
    return path_format(&meeting->hall, "%.*s/" TEMPORARY_PREFIX "rendezvous-%016" PRIx64,
                       (int)(name - path), path, key.low);
}

static tarc_status meet(rendezvous *meeting, const char *path, const tarc_options *options)
{
    TRY(path_absolute(&meeting->archive, path));
    TRY(name_hall(meeting, options));
    meeting->self = (roll_member){options->rank, options->size, random_key().low | 1,
                                  options->deadline_ns, meeting->archive.text};
    TRY(roll_call_first(&meeting->self, meeting->hall.text, &meeting->room));
    meeting->in_room = true;
    return TARC_OK;
}

tarc_status rendezvous_begin(const char *path, const tarc_options *options,
                             tarc_collective *backend)
{
    rendezvous *meeting = calloc(1, sizeof *meeting);
    if (!meeting)
        return fail_memory();
    tarc_status status = meet(meeting, path, options);
    if (status == TARC_OK)
        *backend = (tarc_collective){options->rank, options->size, meeting,
                                     send_file,     receive_file,  release};
    else
        release(meeting);
    return status;
}

void rendezvous_adjourn(const tarc_collective *backend)
{
    leave(backend->context);
}

void rendezvous_reconvene(const tarc_collective *backend, const char *directory, tarc_key world)
{
    rendezvous *meeting = backend->context;
    failure_keep(&meeting->fault, path_format(&meeting->room, "%s/" TEMPORARY_PREFIX "%016" PRIx64,
                                              directory, world.low));
}
