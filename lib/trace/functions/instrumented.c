/* The calls that -finstrument-functions adds to a program. */
#include "trace/source.h"

TARC_API void __cyg_profile_func_enter(void *function, void *caller)
{
    (void)caller;
    if (!session_is(SESSION_OVER))
        region_enter(&(subject){NULL, function, TARC_PARADIGM_COMPILER, TARC_REGION_ROLE_FUNCTION});
}

TARC_API void __cyg_profile_func_exit(void *function, void *caller)
{
    (void)caller;
    if (!session_is(SESSION_OVER))
        region_leave(&(subject){NULL, function, TARC_PARADIGM_COMPILER, TARC_REGION_ROLE_FUNCTION});
}
