#include "coll/roll.h"

#include "base/host.h"
#include "support/array.h"
#include "support/stale.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define VERDICT "verdict"

/* How much longer than rank 0 the others wait, so that they hear from it who was missing. */
#define GRACE_NANOSECONDS (2 * NANOSECONDS_PER_SECOND)

/* Others delete the hall whenever it is empty. */
enum { MAX_ATTEMPTS = 100 };

static tarc_status claim_path(file_path *path, const roll_member *self, const char *room)
{
    return path_format(path, "%s/" CLAIMS "/" CLAIM_FORMAT, room, self->rank, self->size,
                       self->nonce);
}

tarc_status roll_mailbox(file_path *mailbox, const char *room, uint32_t rank)
{
    return path_format(mailbox, "%s/mail/%" PRIu32, room, rank);
}

/* Not its parents: a room that was deleted must stay so. */
static tarc_status make_directory(const char *parent, const char *ending)
{
    file_path path;
    TRY(path_format(&path, "%s%s", parent, ending));
    tarc_status status = directory_make(path.text);
    return status == TARC_ERROR_EXISTS ? TARC_OK : status;
}

static tarc_status furnish(const char *room)
{
    TRY(make_directory(room, ""));
    TRY(make_directory(room, "/mail"));
    return make_directory(room, "/" CLAIMS);
}

static tarc_status claim(const roll_member *self, const char *room)
{
    file_path path;
    TRY(roll_mailbox(&path, room, self->rank));
    TRY(make_directory(path.text, ""));
    TRY(claim_path(&path, self, room));
    return file_create(path.text, &(bytes){0}, false);
}

void roll_leave(const roll_member *self, const char *room)
{
    file_path path;
    if (claim_path(&path, self, room) != TARC_OK)
        return;
    unlink(path.text);
    *strrchr(path.text, '/') = '\0';
    if (rmdir(path.text) == 0)
        directory_remove_tree(room);
}

/* Returns the verdict, or else why it could not be given. */
static tarc_status give_verdict(const char *room, tarc_status status, const census *count)
{
    failure verdict = {0};
    failure_keep(&verdict, status);
    bytes contents = {0};
    bytes_append(&contents, &verdict, sizeof verdict);
    if (status == TARC_OK)
        bytes_append(&contents, count->nonces, count->size * sizeof *count->nonces);
    failure_keep(&verdict, mailbox_put(room, VERDICT, &contents));
    bytes_free(&contents);
    return failure_raise(&verdict);
}

static tarc_status read_verdict(const roll_member *self, const input_file *file)
{
    failure verdict;
    uint64_t nonce = 0;
    TRY(input_read(file, &verdict, sizeof verdict, 0));
    verdict.message[sizeof verdict.message - 1] = '\0';
    TRY(failure_raise(&verdict));
    uint64_t place = sizeof verdict + (uint64_t)self->rank * sizeof nonce;
    if (place < file->size)
        TRY(input_read(file, &nonce, sizeof nonce, place));
    if (nonce == self->nonce)
        return TARC_OK;
    return tarc_set_error(TARC_ERROR_COLLECTIVE, 0,
                          "'%s' was opened without this process, which claims rank %" PRIu32
                          " of %" PRIu32,
                          self->archive, self->rank, self->size);
}

/* If there is a verdict, sets *given and returns it. */
static tarc_status look_for_verdict(const roll_member *self, const char *room, bool *given)
{
    input_file file;
    *given = false;
    TRY(mailbox_look(room, VERDICT, &file));
    *given = file.descriptor >= 0;
    return input_close(&file, *given ? read_verdict(self, &file) : TARC_OK);
}

/* Calls `visit` for each room in the hall but `own`, and returns their number. */
static size_t visit_other_rooms(const char *hall, const char *own, void (*visit)(const char *room))
{
    bytes names = {0};
    size_t count = 0;
    file_path room;
    if (mailbox_list(hall, &names) != TARC_OK)
        bytes_clear(&names);
    for (const char *name = NULL; (name = next_name(&names, name));) {
        if (path_format(&room, "%s/%s", hall, name) != TARC_OK || strcmp(room.text, own) == 0)
            continue;
        count++;
        if (visit)
            visit(room.text);
    }
    bytes_free(&names);
    return count;
}

/* Rank 0's part. At close there is no hall, and another rank may lose patience first. */
static tarc_status preside(const roll_member *self, const char *room, const char *hall)
{
    file_path claims;
    TRY(path_format(&claims, "%s/" CLAIMS, room));
    patience wait = patience_begin(self->deadline);
    bool has_rivals = hall && visit_other_rooms(hall, room, NULL) > 0;
    census count = {0};
    bool given = false;
    tarc_status status;
    do {
        status = census_take(&count, claims.text, self->size);
        if (status == TARC_OK)
            status = look_for_verdict(self, room, &given);
    } while (status == TARC_OK && count.claims > 0 && count.claims < self->size &&
             patience_pause(&wait, claims.text));
    if (status == TARC_OK)
        status = census_judge(&count, self, hall ? "open" : "close");
    if (status == TARC_ERROR_TIMEOUT && hall &&
        (has_rivals || visit_other_rooms(hall, room, NULL) > 0))
        tarc_set_error(status, 0, "%s. Other processes claim rank 0 too, or did and were killed",
                       tarc_error_message());
    if (!given)
        status = give_verdict(room, status, &count);
    census_free(&count);
    return status;
}

/* A room with a verdict may still be in use, and its last member deletes it. */
static void remove_if_undecided(const char *room)
{
    input_file file;
    if (mailbox_look(room, VERDICT, &file) == TARC_OK && file.descriptor < 0)
        directory_remove_tree(room);
    input_close(&file, TARC_OK);
}

static tarc_status found_room(const roll_member *self, const char *room)
{
    tarc_status status;
    int attempts = 0;
    do {
        status = directory_make_parents(room);
        if (status == TARC_OK)
            status = furnish(room);
    } while (mailbox_is_gone(status) && ++attempts < MAX_ATTEMPTS);
    return status == TARC_OK ? claim(self, room) : status;
}

static tarc_status host_first(const roll_member *self, const char *hall, file_path *room)
{
    TRY(path_format(room, "%s/%016" PRIx64, hall, self->nonce));
    failure result = {0};
    failure_keep(&result, found_room(self, room->text));
    if (result.status == TARC_OK)
        failure_keep(&result, preside(self, room->text, hall));
    if (result.status == TARC_OK)
        visit_other_rooms(hall, room->text, remove_if_undecided);
    else
        roll_leave(self, room->text);
    return failure_raise(&result);
}

typedef struct {
    const roll_member *self;
    const char *hall;
    bytes names;
    ARRAY(file_path) entered;
    patience wait;
} visitor;

static bool has_entered(const visitor *guest, const char *room)
{
    for (size_t i = 0; i < guest->entered.count; i++)
        if (strcmp(guest->entered.at[i].text, room) == 0)
            return true;
    return false;
}

/* A verdict that was there before the claim is about other processes. */
static tarc_status enter_if_open(visitor *guest, const file_path *room)
{
    input_file verdict;
    TRY(mailbox_look(room->text, VERDICT, &verdict));
    bool decided = verdict.descriptor >= 0;
    input_close(&verdict, TARC_OK);
    if (decided)
        return TARC_OK;
    if (!ARRAY_RESERVE(guest->entered, guest->entered.count + 1))
        return fail_memory();
    tarc_status status = claim(guest->self, room->text);
    if (status != TARC_OK) /* such as a room that is not furnished yet, or is being deleted */
        return mailbox_is_gone(status) ? TARC_OK : status;
    guest->entered.at[guest->entered.count++] = *room;
    guest->wait = patience_begin(guest->self->deadline + GRACE_NANOSECONDS);
    return TARC_OK;
}

static tarc_status enter_new_rooms(visitor *guest)
{
    file_path room;
    TRY(mailbox_list(guest->hall, &guest->names));
    for (const char *name = NULL; (name = next_name(&guest->names, name));) {
        TRY(path_format(&room, "%s/%s", guest->hall, name));
        if (!has_entered(guest, room.text))
            TRY(enter_if_open(guest, &room));
    }
    return TARC_OK;
}

/* The hall is made again at each look, so that its name is never one that did not exist. */
static tarc_status await_first_verdict(visitor *guest, file_path *room)
{
    const char *watched;
    do {
        TRY(path_format(room, "%s/", guest->hall));
        TRY(directory_make_parents(room->text));
        TRY(enter_new_rooms(guest));
        watched = guest->hall;
        for (size_t i = 0; i < guest->entered.count; i++) {
            bool given;
            *room = guest->entered.at[i];
            watched = room->text;
            tarc_status status = look_for_verdict(guest->self, room->text, &given);
            if (given || status != TARC_OK)
                return status;
        }
    } while (patience_pause(&guest->wait, watched));
    return tarc_set_error(TARC_ERROR_TIMEOUT, 0,
                          "rank 0, which calls the roll, did not come to open '%s' within %.3g s",
                          guest->self->archive, (double)guest->self->deadline / 1e9);
}

static tarc_status visit_first(const roll_member *self, const char *hall, file_path *room)
{
    visitor guest = {.self = self, .hall = hall, .wait = patience_begin(self->deadline)};
    tarc_status status = await_first_verdict(&guest, room);
    for (size_t i = 0; i < guest.entered.count; i++)
        if (status != TARC_OK || strcmp(guest.entered.at[i].text, room->text) != 0)
            roll_leave(self, guest.entered.at[i].text);
    bytes_free(&guest.names);
    free(guest.entered.at);
    return status;
}

tarc_status roll_call_first(const roll_member *self, const char *hall, file_path *room)
{
    return self->rank == 0 ? host_first(self, hall, room) : visit_first(self, hall, room);
}

static tarc_status give_up(const roll_member *self, const char *room)
{
    file_path claims;
    TRY(path_format(&claims, "%s/" CLAIMS, room));
    census count = {0};
    tarc_status status = census_take(&count, claims.text, self->size);
    if (status == TARC_OK)
        status = census_judge(&count, self, "close");
    /* With all there, the last came at this very moment; this verdict is the same as rank 0's. */
    status = give_verdict(room, status, &count);
    census_free(&count);
    return status;
}

/* All make the room at once, and one host may not find what another is just making. */
static tarc_status furnish_and_claim(const roll_member *self, const char *room)
{
    for (unsigned waited = 0;;) {
        TRY(make_directory(room, ""));
        tarc_status status = furnish(room);
        if (status == TARC_OK)
            status = claim(self, room);
        if (status != TARC_ERROR_NOT_FOUND || !look_again(room, &waited))
            return status;
    }
}

tarc_status roll_call_again(const roll_member *self, const char *room)
{
    TRY(furnish_and_claim(self, room));
    if (self->rank == 0)
        return preside(self, room, NULL);
    patience wait = patience_begin(self->deadline);
    do {
        bool given;
        tarc_status status = look_for_verdict(self, room, &given);
        if (given || status != TARC_OK)
            return status;
    } while (patience_pause(&wait, room));
    return give_up(self, room);
}
