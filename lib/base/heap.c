/* tarc's own memory: small blocks cut from slabs, and a mapping for each large one. It changes only
 * in the shelter, so no signal handler finds its lock taken by the thread that it interrupted. */
#include "base/checkers.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>

/* Sizes include the header. They step by 16 bytes up to 128, and then four times to a doubling. */
enum { FINEST_STEP_BITS = 4, STEPS_BITS = 2, CLASSES = 57 };
enum { SLAB_BYTES = 256 * 1024, LARGEST_IN_SLAB = 32 * 1024, LARGEST_KEPT = 512 * 1024 };

/* A bit for each 4 KiB of addresses says whether blocks of ours start there. */
enum { ADDRESS_BITS = 48, PAGE_BITS = 12, LEAF_BITS = 21 };
enum { LEAVES = 1 << (ADDRESS_BITS - PAGE_BITS - LEAF_BITS), LEAF_PAGES = 1 << LEAF_BITS };

typedef struct header {
    _Alignas(16) size_t size; /* as it was asked for */
    struct header *next_unused;
} header;

static _Atomic(atomic_uchar *) leaves[LEAVES];

static struct heap {
    pthread_mutex_t lock;
    header *unused[CLASSES];
    char *slab;
    size_t slab_left;
} heap = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* Another thread may have been halfway through a change. */
static void start_afresh_in_child(void)
{
    heap = (struct heap){.lock = PTHREAD_MUTEX_INITIALIZER};
}

__attribute__((constructor(101))) static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, start_afresh_in_child);
}

static unsigned step_bits(size_t footprint)
{
    unsigned highest = 63 - __builtin_clzl((footprint - 1) | 1 << (FINEST_STEP_BITS + STEPS_BITS));
    return highest - STEPS_BITS;
}

static size_t footprint_of(size_t size)
{
    size_t step = (size_t)1 << step_bits(size + sizeof(header));
    return (size + sizeof(header) + step - 1) & ~(step - 1);
}

static header **unused_list(size_t footprint)
{
    unsigned bits = step_bits(footprint);
    return &heap.unused[((bits - FINEST_STEP_BITS) << STEPS_BITS) + (footprint >> bits)];
}

static void *map(size_t size)
{
    void *start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return start == MAP_FAILED ? NULL : start;
}

static atomic_uchar *marks_of(uintptr_t page)
{
    atomic_uchar *leaf = page / LEAF_PAGES < LEAVES ? leaves[page / LEAF_PAGES] : NULL;
    return leaf ? &leaf[page % LEAF_PAGES / 8] : NULL;
}

bool tarc_private_owns(const void *block)
{
    uintptr_t page = (uintptr_t)block >> PAGE_BITS;
    atomic_uchar *marks = marks_of(page);
    return marks && *marks >> page % 8 & 1;
}

/* A mapping in whose first `marked` bytes blocks may start. */
static void *map_and_mark(size_t size, size_t marked)
{
    void *start = map(size);
    uintptr_t first = (uintptr_t)start >> PAGE_BITS;
    uintptr_t last = ((uintptr_t)start + marked - 1) >> PAGE_BITS;
    for (size_t i = first / LEAF_PAGES; start && i <= last / LEAF_PAGES; i++) {
        if (i < LEAVES && !leaves[i])
            leaves[i] = map(LEAF_PAGES / 8);
        if (!marks_of(i * LEAF_PAGES)) {
            munmap(start, size);
            return NULL;
        }
    }
    for (uintptr_t page = first; start && page <= last; page++)
        *marks_of(page) |= 1 << page % 8;
    return start;
}

static header *cut_from_slab(size_t footprint)
{
    if (heap.slab_left < footprint) {
        char *slab = map_and_mark(SLAB_BYTES, SLAB_BYTES);
        if (!slab)
            return NULL;
        /* A handle keeps pointers to the program's memory. */
        if (__lsan_register_root_region)
            __lsan_register_root_region(slab, SLAB_BYTES);
        heap.slab = slab;
        heap.slab_left = SLAB_BYTES;
    }
    header *head = (header *)heap.slab;
    heap.slab += footprint;
    heap.slab_left -= footprint;
    return head;
}

static void *allocate(size_t size, bool zeroed)
{
    if (size > PTRDIFF_MAX)
        return NULL;
    size_t footprint = footprint_of(size);
    pthread_mutex_lock(&heap.lock);
    header *used_before = footprint <= LARGEST_KEPT ? *unused_list(footprint) : NULL;
    if (used_before)
        *unused_list(footprint) = used_before->next_unused;
    header *head = used_before                    ? used_before
                   : footprint <= LARGEST_IN_SLAB ? cut_from_slab(footprint)
                                                  : map_and_mark(footprint, sizeof *head);
    pthread_mutex_unlock(&heap.lock);
    if (!head)
        return NULL;
    *head = (header){.size = size};
    VALGRIND_MALLOCLIKE_BLOCK(head + 1, size, 0, zeroed);
    return zeroed && used_before ? memset(head + 1, 0, size) : head + 1;
}

/* One mapping of each size is kept, as zstd asks for the same again and again; but not the sizes
 * that an array has grown out of. */
static void release(void *block, bool is_outgrown)
{
    header *head = (header *)block - 1;
    size_t footprint = footprint_of(head->size);
    VALGRIND_FREELIKE_BLOCK(block, 0);
    pthread_mutex_lock(&heap.lock);
    header **list = footprint <= LARGEST_KEPT ? unused_list(footprint) : NULL;
    bool is_kept = list && (footprint <= LARGEST_IN_SLAB || (!*list && !is_outgrown));
    if (is_kept) {
        head->next_unused = *list;
        *list = head;
    } else {
        uintptr_t page = (uintptr_t)block >> PAGE_BITS;
        *marks_of(page) &= ~(1 << page % 8);
    }
    pthread_mutex_unlock(&heap.lock);
    if (!is_kept)
        munmap(head, footprint);
}

static void *reallocate(void *block, size_t size)
{
    header *head = (header *)block - 1;
    if (size > 0 && size <= PTRDIFF_MAX && footprint_of(size) == footprint_of(head->size)) {
        VALGRIND_RESIZEINPLACE_BLOCK(block, head->size, size, 0);
        head->size = size;
        return block;
    }
    void *moved = allocate(size, false);
    if (moved) {
        memcpy(moved, block, size < head->size ? size : head->size);
        release(block, true);
    }
    return moved;
}

static void *with_errno(void *block)
{
    if (!block)
        errno = ENOMEM;
    return block;
}

void *tarc_private_allocate(size_t size, bool zeroed)
{
    return with_errno(SHELTERED(allocate, size, zeroed));
}

void *tarc_private_reallocate(void *block, size_t size)
{
    return with_errno(SHELTERED(reallocate, block, size));
}

void tarc_private_free(void *block)
{
    SHELTERED_VOID(release, block, false);
}
