dnl What the tarc command needs beyond libtarc.
AC_DEFUN([TARC_CHECK_TOOLS], [
    PKG_CHECK_MODULES([JSON], [json-c >= 0.13])
    AC_SEARCH_LIBS([dladdr], [dl])
    PKG_CHECK_MODULES([ZLIB], [zlib])
    AC_SEARCH_LIBS([argp_parse], [argp], [], [AC_MSG_ERROR([the tarc command needs argp])])
])
