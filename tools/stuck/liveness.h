#ifndef TOOLS_STUCK_LIVENESS_H
#define TOOLS_STUCK_LIVENESS_H

#include <tarc/reader.h>

typedef enum liveness {
    PROCESS_CLOSED,
    PROCESS_ALIVE,
    PROCESS_GONE,     /* without closing the archive */
    PROCESS_ELSEWHERE /* on another host, so nobody can say */
} liveness;

/* Looks in /proc, and sends no signal. */
liveness liveness_of(const tarc_process_info *process);

#endif
