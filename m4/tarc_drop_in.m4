dnl TARC_DROP_IN sets what the drop-in's stand-in for an OTF2 prefix needs. After TARC_FIND_OTF2.
AC_DEFUN([TARC_DROP_IN], [
AM_COND_IF([HAVE_OTF2], [
    AC_SUBST([OTF2_VERSION], [`$PKG_CONFIG --modversion otf2`])
    dnl otf2.pc has no variables, and OTF2_CFLAGS may have been given by hand: ask the compiler.
    echo '#include <otf2/otf2.h>' > conftest.c
    OTF2_INCLUDEDIR=`$CC -E $OTF2_CFLAGS $CPPFLAGS conftest.c |
                     sed -n 's|.*"\(.*\)/otf2/otf2\.h".*|\1|p' | sed 1q`
    rm -f conftest.c
    AS_IF([test -z "$OTF2_INCLUDEDIR"], [AC_MSG_ERROR([cannot find otf2/otf2.h])])
    AC_SUBST([OTF2_INCLUDEDIR])
    dnl The library's file, under the name that programs load, which ends in its interface's number.
    otf2_link=`$CC -shared -nostdlib -Wl,--trace $LDFLAGS $OTF2_LIBS -o conftest.so |
               grep -oE '/[[^ ()]]*/lib(otf2|open-trace-format2)\.so' | sed 1q`
    rm -f conftest.so
    otf2_soname=`test -z "$otf2_link" || $OBJDUMP -p "$otf2_link" | sed -n 's/ *SONAME *//p'`
    AS_IF([test -n "$otf2_soname"], [
        OTF2_LIBRARY=`dirname "$otf2_link" | xargs realpath`/$otf2_soname
        OTF2_INTERFACE=${otf2_soname##*.}
    ], [OTF2_LIBRARY=libotf2.so OTF2_INTERFACE=0])
    AC_SUBST([OTF2_LIBRARY])
    AC_SUBST([OTF2_INTERFACE])
    AC_CONFIG_FILES([lib/otf2/drop_in/tarc-otf2.pc lib/otf2/drop_in/otf2.pc
                     lib/otf2/drop_in/otf2-config])
])
])
