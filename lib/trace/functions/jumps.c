/* longjmp() leaves functions without their exit hooks, and from a signal handler even a hook. */
#undef _FORTIFY_SOURCE /* it renames what is defined here */
#include "trace/source.h"

#include <dlfcn.h>
#include <setjmp.h>

/* glibc stores the stack pointer XORed with a secret of the process. */
static uintptr_t scrambled_position(const struct __jmp_buf_tag *place)
{
#if defined(__x86_64__)
    uintptr_t rotated = (uintptr_t)place->__jmpbuf[6];
    return rotated >> 17 | rotated << 47;
#elif defined(__aarch64__)
    return place->__jmpbuf[13];
#else
    (void)place;
    return 0;
#endif
}

/* Volatile, or the compiler could call it in another frame. */
static uintptr_t position_of_caller(void)
{
    return CALLER_POSITION;
}

static uintptr_t (*volatile own_position)(void) = position_of_caller;

static __attribute__((noinline)) uintptr_t secret_seen_here(void)
{
    jmp_buf place;
    (void)_setjmp(place);
    return scrambled_position(place) ^ own_position();
}

static __attribute__((noinline)) uintptr_t secret_seen_deeper(void)
{
    volatile uintptr_t seen = secret_seen_here();
    return seen;
}

static uintptr_t secret;
static bool knows_secret;

typedef void jump(jmp_buf place, int value);
typedef enum form { LONGJMP, BSD_LONGJMP, SIGLONGJMP, CHECKED_LONGJMP, FORMS } form;
static jump *real_jumps[FORMS];

/* Now, since dlsym() is nothing for a signal handler. */
__attribute__((constructor(101))) static void prepare_jumps(void)
{
    static const char *const names[FORMS] = {"longjmp", "_longjmp", "siglongjmp", "__longjmp_chk"};
    for (form each = 0; each < FORMS; each++)
        real_jumps[each] = (jump *)dlsym(RTLD_NEXT, names[each]);
    secret = secret_seen_here();
    knows_secret = secret == secret_seen_deeper();
}

static _Noreturn void note_and_jump(form which, jmp_buf place, int value)
{
    if (!real_jumps[which])
        prepare_jumps();
    if (knows_secret && !session_is(SESSION_OVER))
        regions_jump(CALLER_POSITION, scrambled_position(place) ^ secret);
    real_jumps[which](place, value);
    __builtin_unreachable();
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's are reserved */
TARC_API void longjmp(jmp_buf place, int value)
{
    note_and_jump(LONGJMP, place, value);
}

TARC_API void _longjmp(jmp_buf place, int value)
{
    note_and_jump(BSD_LONGJMP, place, value);
}

TARC_API void siglongjmp(sigjmp_buf place, int value)
{
    note_and_jump(SIGLONGJMP, place, value);
}

TARC_API _Noreturn void __longjmp_chk(jmp_buf place, int value)
{
    note_and_jump(CHECKED_LONGJMP, place, value);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
