/* The command of `tarc run`. */
#ifndef TOOLS_RUN_CHILD_H
#define TOOLS_RUN_CHILD_H

#include <signal.h>
#include <sys/types.h>

enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127, EXIT_SIGNALLED = 128 };

typedef struct child {
    pid_t pid;
    sigset_t awaited; /* blocked from the start until tarc exits */
} child;

/* The file that a shell would run for this name, or NULL with errno. The caller frees it. */
char *find_program(const char *name);

/* These three give EXIT_FINE, or after a message the status that a shell would: 127 or 126. */
int check_command(const char *name);
int try_command(char *const *command); /* runs none of it; fine too where ptrace() is refused */
int child_start(child *started, char *const *command);

/* Passes signals on until it ends. Returns its exit status, or 128 plus the signal. */
int child_wait(const child *started);

#endif
