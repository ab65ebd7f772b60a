AC_INIT([tarc], [0.2.0])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_SRCDIR([include/tarc/tarc.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])
m4_define([tarc_version_part], [m4_argn([$1], m4_bpatsubst(AC_PACKAGE_VERSION, [\.], [,]))])
AC_SUBST([VERSION_MAJOR], tarc_version_part(1))
AC_SUBST([VERSION_MINOR], tarc_version_part(2))
AC_SUBST([VERSION_PATCH], tarc_version_part(3))

AC_PROG_CC
AM_PROG_AR
LT_INIT([disable-static])
AC_C_BIGENDIAN([AC_MSG_ERROR([tarc needs a little-endian machine])], [], [], [:])

dnl The distribution's modules are for its own Python, which need not be the first on the PATH.
AS_IF([test -z "$PYTHON$am_cv_pathless_PYTHON"],
      [for tarc_python in python3 /usr/bin/python3; do
           AS_IF([$tarc_python -c 'import sys, pytest; sys.exit(sys.version_info < (3, 9))' 2>/dev/null],
                 [PYTHON=`command -v $tarc_python`; break])
       done])

dnl A release tarball has the generated files, and builds without Python.
AM_PATH_PYTHON([3.9], [], [:])
AS_IF([test "$PYTHON" = : && test ! -f "$srcdir/include/tarc/records.h"],
      [AC_MSG_ERROR([building from a clone needs Python 3.9 or later])])
AM_CONDITIONAL([HAVE_PYTHON], [test "$PYTHON" != :])

PKG_CHECK_MODULES([CORE], [libzstd >= 1.4.0 uuid >= 2.31 libxxhash >= 0.8.0])
dnl Only its headers: it is loaded when it is needed.
PKG_CHECK_MODULES([LIBDW], [libdw >= 0.171])
CORE_CFLAGS="$CORE_CFLAGS $LIBDW_CFLAGS"
TARC_CHECK_TOOLS

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
WARNING_CFLAGS="-Wall -Wextra"
AS_IF([test "$enable_werror" = yes], [WARNING_CFLAGS="$WARNING_CFLAGS -Werror"])
AC_SUBST([WARNING_CFLAGS])

TARC_FIND_MPI
TARC_FIND_OTF2
TARC_DROP_IN
TARC_TESTS

AM_CONDITIONAL([CROSS_COMPILING], [test "$cross_compiling" = yes])
dnl Everything includes the version, so its header is touched only when it changes.
AC_CONFIG_FILES([include/tarc/version.new:include/tarc/version.h.in],
    [cmp -s include/tarc/version.new include/tarc/version.h ||
     cp include/tarc/version.new include/tarc/version.h])
AC_CONFIG_FILES([Makefile lib/tarc.pc lib/analysis/tarc-analysis.pc lib/merge/tarc-merge.pc])
AC_CONFIG_FILES([lib/cmake/tarcConfig.cmake lib/cmake/tarcConfigVersion.cmake])
AC_CONFIG_FILES([lib/trace/tarc-pmpi.pc])
AC_OUTPUT
