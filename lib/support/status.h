/* Making a failure, and passing one on. */
#ifndef TARC_SUPPORT_STATUS_H
#define TARC_SUPPORT_STATUS_H

#include <tarc/status.h>

/* For a system call that has just failed: "cannot ACTION 'PATH': errno's text". */
tarc_status fail_system(const char *action, const char *path);

/* For a stat() that has just failed: success if it says that nothing is at `path`. */
tarc_status fail_unless_absent(const char *path);

static inline tarc_status fail_memory(void)
{
    tarc_set_error(TARC_ERROR_MEMORY, 0, "out of memory");
    return TARC_ERROR_MEMORY;
}

/* Takes a struct that a caller passed with its size, or NULL. What its older header lacks is zero;
 * what a newer one has must be. */
tarc_status take_options(void *options, size_t size, const void *given, size_t given_size);

/* Fills in as much of a result as the caller's header knows, and zeroes the rest. NULL is fine. */
void give_result(void *wanted, size_t wanted_size, const void *result, size_t size);

typedef struct saved_failure {
    tarc_status status;
    int error_number;
    char message[1024];
} saved_failure;

/* These carry the thread's error to another thread, or past cleaning up, which may overwrite it. */
saved_failure save_failure(tarc_status status);
tarc_status restore_failure(const saved_failure *saved);

/* Returns from the calling function if `call` fails. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        tarc_status tried = (call);                                                                \
        if (tried != TARC_OK)                                                                      \
            return tried;                                                                          \
    } while (0)

/* The same if an allocation has given NULL or false. */
#define NEED(allocated) TRY((allocated) ? TARC_OK : fail_memory())

#endif
