/* A roll call through files: each rank leaves a claim in a room, which is a directory, and rank 0
 * answers with a verdict that is the same for all.
 *
 *   ROOM/claims/RANK-SIZE-NONCE   an empty file for each process
 *   ROOM/verdict                  a failure or none, and then the nonce of each rank
 *   ROOM/mail/RANK/               messages for that rank, once all are there */
#ifndef TARC_COLL_ROLL_H
#define TARC_COLL_ROLL_H

#include "coll/census.h"

/* For opening. `hall` may hold the rooms of launches that were killed, so rank 0 makes a new room,
 * and the others claim a place in every room that has no verdict yet. On success `room` is the one
 * to use and then leave; a failure leaves nothing to do. */
tarc_status roll_call_first(const roll_member *self, const char *hall, file_path *room);

/* For closing, in a room that only these ranks know. Whoever's deadline passes first gives the
 * verdict, since rank 0 may be dead; that room then stays, for ranks that come later. */
tarc_status roll_call_again(const roll_member *self, const char *room);

tarc_status roll_mailbox(file_path *mailbox, const char *room, uint32_t rank);

/* The last to leave deletes the room. */
void roll_leave(const roll_member *self, const char *room);

#endif
