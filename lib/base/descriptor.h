/* The process's descriptors are the traced program's, so tarc keeps only a few of them open. */
#ifndef TARC_BASE_DESCRIPTOR_H
#define TARC_BASE_DESCRIPTOR_H

#include "base/error.h"

#include <pthread.h>
#include <sys/types.h>

/* For a system call that is a cancellation point: a thread that ended inside tarc would leave its
 * locks held, and hang the program. */
#define UNCANCELLED(call)                                                                          \
    __extension__({                                                                                \
        int cancel_state;                                                                          \
        pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);                             \
        __typeof__(call) call_result = (call);                                                     \
        pthread_setcancelstate(cancel_state, NULL);                                                \
        call_result;                                                                               \
    })

/* While any reservation lasts, one descriptor is held back for when the program has used them all.
 */
void descriptor_reserve(void);
void descriptor_unreserve(void);

/* open() and close(), with O_CLOEXEC, retries and the descriptor that was held back, for which a
 * thread waits while another has it. So a thread must close one before it opens the next. Its
 * number is aside from the program's, so that a call fails with EBADF if the program closes it. */
int descriptor_open(const char *path, int flags);
int descriptor_close(int descriptor);

/* A file that is written now and then. It stays open between uses if the pool has room for it,
 * and is otherwise opened for each. A child of fork() does not inherit it. Zero is a new file. */
typedef struct {
    bool exists;
    unsigned slot; /* in the pool, plus one; 0 if it is not kept open */
    dev_t device;
    ino_t inode;
} pooled_file;

/* The first call creates the file, which must not exist. Follow each with pooled_file_release(). */
tarc_status pooled_file_acquire(pooled_file *file, const char *path, int *descriptor);

/* Takes the status of the use, and returns it or else that of closing. */
tarc_status pooled_file_release(pooled_file *file, const char *path, int descriptor,
                                tarc_status status);
tarc_status pooled_file_close(pooled_file *file, const char *path);

/* Keeps a directory open, if it can and the pool has room. */
void pooled_directory_keep(pooled_file *file, const char *path);

/* The descriptor that is kept, or -1. It changes nothing, so threads may call it at once. */
int pooled_file_peek(const pooled_file *file);

#endif
