/* The calls that -finstrument-functions adds to a program. */
#include "trace/source.h"

TARC_API void __cyg_profile_func_enter(void *function, void *caller)
{
    (void)caller;
    if (!session_is(SESSION_OVER))
        function_enter(function, CALLER_POSITION);
}

TARC_API void __cyg_profile_func_exit(void *function, void *caller)
{
    (void)caller;
    if (!session_is(SESSION_OVER))
        function_leave(function, CALLER_POSITION);
}
