#include "coll/team.h"

#include <inttypes.h>
#include <xxhash.h>

#define MESSAGE_MAGIC UINT64_C(0x314c4f43435241f7)

enum { PIECE_BYTES = 256 * 1024 };

typedef struct {
    uint64_t magic, step, sender;
} stamp;

typedef struct {
    stamp mark;
    uint64_t size, checksum; /* of the data that follows in pieces */
    team_status status;
} envelope;

size_t team_children(const team *ranks, uint32_t children[MAX_CHILDREN])
{
    uint32_t rank = ranks->backend.rank;
    size_t count = 0;
    for (uint32_t distance = 1; !(rank & distance) && distance < ranks->backend.size - rank;
         distance *= 2)
        children[count++] = rank + distance;
    return count;
}

/* A callback may have said why it failed, with tarc_set_error(). */
static tarc_status fail_callback(const char *action, uint32_t peer, int result)
{
    if (*tarc_error_message() && result == TARC_ERROR_TIMEOUT)
        return TARC_ERROR_TIMEOUT;
    if (*tarc_error_message())
        return tarc_set_error(TARC_ERROR_COLLECTIVE, 0, "%s rank %" PRIu32 " failed: %s", action,
                              peer, tarc_error_message());
    return tarc_set_error(TARC_ERROR_COLLECTIVE, 0, "%s rank %" PRIu32 " failed with %d", action,
                          peer, result);
}

static void forget_error(void)
{
    if (*tarc_error_message())
        tarc_set_error(TARC_OK, 0, "%s", "");
}

static tarc_status send_bytes(team *ranks, uint32_t to, const void *data, size_t size)
{
    forget_error();
    int result = ranks->backend.send(ranks->backend.context, to, data, size);
    return result == 0 ? TARC_OK : fail_callback("sending to", to, result);
}

static tarc_status receive_bytes(team *ranks, uint32_t from, void *data, size_t size)
{
    forget_error();
    int result = ranks->backend.receive(ranks->backend.context, from, data, size);
    return result == 0 ? TARC_OK : fail_callback("receiving from", from, result);
}

static tarc_status fail_unrecognised(uint32_t from)
{
    return tarc_set_error(TARC_ERROR_COLLECTIVE, 0,
                          "the receive callback reported success but did not deliver rank %" PRIu32
                          "'s message; processes that cannot communicate can join the archive "
                          "instead (tarc_options.join)",
                          from);
}

/* `message` starts with a stamp, and is zeroed first so that an idle callback shows. */
static tarc_status receive_stamped(team *ranks, uint32_t from, void *message, size_t size)
{
    memset(message, 0, size);
    TRY(receive_bytes(ranks, from, message, size));
    stamp expected = {MESSAGE_MAGIC, ranks->step, from};
    return memcmp(message, &expected, sizeof expected) == 0 ? TARC_OK : fail_unrecognised(from);
}

typedef struct {
    stamp mark;
    uint8_t data[MAX_NOTE_BYTES];
} note;

tarc_status team_send_note(team *ranks, uint32_t to, const void *data, size_t size)
{
    note message = {{MESSAGE_MAGIC, ranks->step, ranks->backend.rank}, {0}};
    memcpy(message.data, data, size);
    return send_bytes(ranks, to, &message, sizeof message);
}

tarc_status team_receive_note(team *ranks, uint32_t from, void *data, size_t size)
{
    note message;
    memset(data, 0, size);
    TRY(receive_stamped(ranks, from, &message, sizeof message));
    memcpy(data, message.data, size);
    return TARC_OK;
}

static size_t piece_size(uint64_t size, uint64_t done)
{
    return size - done < PIECE_BYTES ? size - done : PIECE_BYTES;
}

static tarc_status send_message(team *ranks, uint32_t to, const team_status *status,
                                const uint8_t *data, uint64_t size)
{
    envelope head = {
        {MESSAGE_MAGIC, ranks->step, ranks->backend.rank}, size, XXH3_64bits(data, size), *status};
    TRY(send_bytes(ranks, to, &head, sizeof head));
    for (uint64_t done = 0; done < size; done += PIECE_BYTES)
        TRY(send_bytes(ranks, to, data + done, piece_size(size, done)));
    return TARC_OK;
}

/* With no `data` to put them in, the pieces are still taken, or their sender would wait for ever.
 */
static tarc_status receive_pieces(team *ranks, uint32_t from, const envelope *head, uint8_t *data)
{
    static uint8_t discarded[PIECE_BYTES];
    for (uint64_t done = 0; done < head->size; done += PIECE_BYTES)
        TRY(receive_bytes(ranks, from, data ? data + done : discarded,
                          piece_size(head->size, done)));
    if (head->size == 0)
        return TARC_OK;
    if (!data)
        return fail_memory();
    return XXH3_64bits(data, head->size) == head->checksum ? TARC_OK : fail_unrecognised(from);
}

/* Marks a failure that happened here with this rank. A timeout is the doing of others. */
static void claim(const team *ranks, team_status *status, tarc_status result)
{
    failure_keep(&status->first, result);
    if (result != TARC_OK)
        status->spares_load = false;
    if (status->first.status == TARC_OK || status->first.status == TARC_ERROR_TIMEOUT ||
        status->first.rank >= 0 || ranks->backend.size == 1)
        return;
    tarc_set_error(TARC_OK, 0, "rank %" PRIu32 ": %s", ranks->backend.rank, status->first.message);
    memcpy(status->first.message, tarc_error_message(), sizeof status->first.message);
    status->first.rank = ranks->backend.rank;
}

static tarc_status gather_child(team *ranks, uint32_t child, team_status *status,
                                const team_load *load, bytes *data)
{
    envelope head;
    TRY(receive_stamped(ranks, child, &head, sizeof head));
    status->dropped += head.status.dropped;
    status->spares_load = team_has_load(status) && team_has_load(&head.status);
    if (status->first.status == TARC_OK)
        status->first = head.status.first;
    bytes_clear(data);
    TRY(receive_pieces(ranks, child, &head, head.size > 0 ? bytes_room(data, head.size) : NULL));
    data->size = head.size;
    return load && team_has_load(status) ? load->absorb(load->context, data) : TARC_OK;
}

void team_gather(team *ranks, team_status *status, const team_load *load)
{
    bytes data = {0};
    ranks->step++;
    claim(ranks, status, TARC_OK);
    uint32_t children[MAX_CHILDREN];
    for (size_t i = 0, count = team_children(ranks, children); i < count; i++)
        claim(ranks, status, gather_child(ranks, children[i], status, load, &data));
    if (ranks->backend.rank != 0) {
        bytes_clear(&data);
        if (load && team_has_load(status))
            claim(ranks, status, load->pack(load->context, &data));
        size_t size = team_has_load(status) ? data.size : 0;
        claim(ranks, status, send_message(ranks, team_parent(ranks), status, data.data, size));
    }
    bytes_free(&data);
}

static tarc_status receive_result(team *ranks, team_status *status, void *data, size_t size)
{
    envelope head;
    TRY(receive_stamped(ranks, team_parent(ranks), &head, sizeof head));
    if (head.size != size)
        return fail_unrecognised(team_parent(ranks));
    *status = head.status;
    return receive_pieces(ranks, team_parent(ranks), &head, data);
}

void team_broadcast(team *ranks, team_status *status, void *data, size_t size)
{
    ranks->step++;
    claim(ranks, status, ranks->backend.rank != 0 ? receive_result(ranks, status, data, size) : 0);
    const team_status result = *status;
    uint32_t children[MAX_CHILDREN];
    for (size_t count = team_children(ranks, children); count-- > 0;)
        claim(ranks, status, send_message(ranks, children[count], &result, data, size));
}
