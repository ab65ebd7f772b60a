dnl TARC_TESTS finds what only the tests need. Its absence stops "make check", not the build.
AC_DEFUN([TARC_TESTS], [
PKG_CHECK_MODULES([CMOCKA], [cmocka], [], [CMOCKA_LIBS=-lcmocka])

AC_ARG_ENABLE([sanitizers],
    [AS_HELP_STRING([--enable-sanitizers@<:@=LIST@:>@],
                    [build with -fsanitize=LIST @<:@address,undefined@:>@])])
AS_CASE([$enable_sanitizers], [yes], [SANITIZERS=address,undefined],
        [no], [SANITIZERS=], [SANITIZERS=$enable_sanitizers])
AS_IF([test -n "$SANITIZERS"],
      [CFLAGS="$CFLAGS -fsanitize=$SANITIZERS -fno-sanitize-recover=all -fno-omit-frame-pointer"])
AM_CONDITIONAL([SANITIZED], [test -n "$SANITIZERS"])
AC_CONFIG_FILES([tests/build.ini])
])
