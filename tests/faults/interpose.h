/* Stands between libtarc and every call of its that can fail, by the linker's --wrap. */
#ifndef TARC_TESTS_FAULTS_INTERPOSE_H
#define TARC_TESTS_FAULTS_INTERPOSE_H

#include "common.h"

typedef enum {
    FAULT_NONE,
    FAULT_ENOSPC,
    FAULT_EDQUOT,
    FAULT_EIO, /* also a refused mmap() */
    FAULT_EMFILE,
    FAULT_ENOMEM,
    FAULT_EINTR,
    FAULT_SHORT, /* a read or write moves half of its bytes */
    FAULT_KILL,  /* SIGKILL in front of a system call */
    FAULT_TORN,  /* SIGKILL in the middle of a write */
    FAULT_KINDS
} fault_kind;

typedef struct {
    fault_kind kind;
    uint64_t call; /* counted from 0, among those that can fail in this way */
    bool lasting;  /* every later one fails too */
    /* Filled in by the process that has the fault. */
    _Atomic uint64_t calls;
    char struck[32];
} fault;

/* NULL ends it. */
void fault_arm(fault *armed);

/* Blocks that have been allocated and not freed. */
int64_t live_allocations(void);

/* What the file system pretends to be. The second is cleared when it has refused. */
extern bool seems_networked, refuses_inner_stage;

/* If set, it is called in the place of fsync(). */
extern void (*on_sync)(int descriptor);

#endif
