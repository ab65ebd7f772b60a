/* A back end for ranks on one machine: a pair of sockets between every two. */
#ifndef TARC_TESTS_FAULTS_SOCKETS_H
#define TARC_TESTS_FAULTS_SOCKETS_H

#include "common.h"

#include <sys/socket.h>

enum { MOST_CONNECTED = 8 };

typedef struct {
    uint32_t size;
    int ends[MOST_CONNECTED][MOST_CONNECTED];
} sockets;

static inline void sockets_open(sockets *all, uint32_t size)
{
    REQUIRE((all->size = size) <= MOST_CONNECTED);
    for (uint32_t i = 0; i < size; i++)
        for (uint32_t j = 0; j < i; j++) {
            int pair[2];
            REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0);
            all->ends[i][j] = pair[0];
            all->ends[j][i] = pair[1];
        }
}

static inline void sockets_close(const sockets *all)
{
    for (uint32_t i = 0; i < all->size; i++)
        for (uint32_t j = 0; j < all->size; j++)
            REQUIRE(i == j || close(all->ends[i][j]) == 0);
}

static inline int sockets_send(void *ends, uint32_t to, const void *bytes, size_t size)
{
    return send(((int *)ends)[to], bytes, size, MSG_NOSIGNAL) != (ssize_t)size;
}

static inline int sockets_receive(void *ends, uint32_t from, void *bytes, size_t size)
{
    return recv(((int *)ends)[from], bytes, size, MSG_WAITALL) != (ssize_t)size;
}

static inline tarc_collective sockets_collective(sockets *all, uint32_t rank)
{
    return (tarc_collective){.rank = rank,
                             .size = all->size,
                             .context = all->ends[rank],
                             .send = sockets_send,
                             .receive = sockets_receive};
}

#endif
