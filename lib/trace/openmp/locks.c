/* A trie of hashed addresses. It only grows, so no thread waits for another. */
#include "locks.h"

enum { BRANCH_BITS = 2 };

typedef struct node {
    const void *lock;
    struct node *_Atomic branches[1 << BRANCH_BITS];
    lock_state state;
} node;

static node *new_node(const void *lock)
{
    static _Atomic uint32_t locks_seen;
    node *made = calloc(1, sizeof *made);
    if (made) {
        made->lock = lock;
        made->state.id = locks_seen++;
    }
    return made;
}

lock_state *lock_state_of(const void *lock)
{
    static node *_Atomic root;
    node *_Atomic *link = &root;
    node *made = NULL;
    for (uint64_t hash = (uintptr_t)lock * 0x9e3779b97f4a7c15u;; hash <<= BRANCH_BITS) {
        node *found = atomic_load_explicit(link, memory_order_acquire);
        if (!found) {
            if (!made && !(made = SHELTERED(new_node, lock)))
                return NULL;
            if (atomic_compare_exchange_strong(link, &found, made))
                return &made->state;
        }
        if (found->lock == lock) {
            free(made);
            return &found->state;
        }
        link = &found->branches[hash >> (64 - BRANCH_BITS)];
    }
}
