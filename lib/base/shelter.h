/* What libtarc itself needs of the shelter, beyond support/shelter.h. */
#ifndef TARC_BASE_SHELTER_H
#define TARC_BASE_SHELTER_H

#include "support/shelter.h"

#include <signal.h>

/* The other models call the dynamic loader, which may allocate. All of a library's variables then
 * share the few hundred bytes that the C library has spare for dlopen(), so keep them small. */
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

/* Between the two, the thread allocates tarc's own memory outside the shelter too. They nest. */
void own_memory_begin(void);
void own_memory_end(void);

/* Around the work of a thread that thread_start() made. */
void own_thread_begin(void);
void own_thread_end(void);

/* The signals that the program has blocked on this thread. */
void program_signal_mask(sigset_t *mask);

#endif
