dnl TARC_FIND_OTF2 sets OTF2_CFLAGS, OTF2_LIBS, and HAVE_OTF2 as a conditional and a macro.
AC_DEFUN([TARC_FIND_OTF2], [
AC_ARG_WITH([otf2], [AS_HELP_STRING([--without-otf2], [leave out what needs libotf2])])
have_otf2=no
AS_IF([test "$with_otf2" != no], [PKG_CHECK_MODULES([OTF2], [otf2 >= 3.0], [have_otf2=yes], [:])])
AS_IF([test "$have_otf2" = yes], [AC_DEFINE([HAVE_OTF2], [1], [libotf2 is there])],
      [test -n "$with_otf2" && test "$with_otf2" != no],
      [AC_MSG_ERROR([pkg-config finds no otf2 3.0 or later: set PKG_CONFIG_PATH])],
      [AC_MSG_WARN([building without libotf2, so without conversion from and to OTF2])])
AM_CONDITIONAL([HAVE_OTF2], [test "$have_otf2" = yes])
])
