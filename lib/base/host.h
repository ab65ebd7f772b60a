/* What the machine provides: clocks, its name and unique keys. */
#ifndef TARC_BASE_HOST_H
#define TARC_BASE_HOST_H

#include "support/units.h"

#include <tarc/schema.h>

/* Both have the signature of a writer's clock, and ignore their argument. */
uint64_t clock_monotonic(void *unused);
uint64_t clock_cycles(void *unused);

uint64_t clock_realtime(void);

/* Whether the kernel itself keeps time by the cycle counter, so that it is steady and the same on
 * every core. */
bool clock_cycles_trusted(void);

/* The cycle counter and the monotonic clock at one instant. */
void clock_sample(uint64_t *cycles, uint64_t *nanoseconds);

/* The wall-clock time at which the monotonic clock read zero. */
uint64_t clock_epoch(void);

/* The wall-clock time at which the host booted. */
uint64_t clock_boot_date(void);

/* Equal in processes that see the same monotonic clock. */
uint64_t clock_domain(void);

/* The start of a file in /proc or /sys, and a NUL. Returns its length: 0 if it is unreadable. */
size_t read_kernel_text(const char *path, char *text, size_t size);

enum { HOST_NAME_BYTES = 256 };
void host_name(char name[HOST_NAME_BYTES]);

/* A key that no other call, in any process, returns. */
tarc_key random_key(void);

/* A version 5 UUID; its bytes in order are `low` and then `high`, little-endian. */
tarc_key random_uuid(void);

#endif
