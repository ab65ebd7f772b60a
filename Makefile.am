# One Makefile for the whole tree; each directory adds its part in a local.am.

ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -I$(builddir)/include -I$(srcdir)/include \
    -I$(srcdir)/lib
AM_CFLAGS = -std=c11 -pthread -fvisibility=hidden $(WARNING_CFLAGS)

GENERATE = $(AM_V_GEN)$(MKDIR_P) $(@D) && PYTHONPATH=$(srcdir)/lib/schema $(PYTHON) -B
INTO_TARGET = > $@.tmp && mv $@.tmp $@
SCHEMA = lib/schema/records.table lib/schema/table.py

tarcincludedir = $(includedir)/tarc
pkgconfigdir = $(libdir)/pkgconfig

BUILT_SOURCES =
CLEANFILES =
LINT_FLAGS =
EXTRA_DIST = LICENSE autogen.sh quickstart doc spack $(SCHEMA)
MAINTAINERCLEANFILES = $(BUILT_SOURCES)
bin_PROGRAMS =
check_PROGRAMS =
lib_LTLIBRARIES =
noinst_LTLIBRARIES =
noinst_PROGRAMS =
pkgconfig_DATA =
tarcinclude_HEADERS =

include lib/support/local.am
include lib/local.am
include lib/analysis/local.am
include lib/merge/local.am
include lib/mpi/local.am
include lib/trace/local.am
include lib/otf2/local.am
include tools/local.am
include python/local.am
include examples/local.am
include tests/local.am

uninstall-hook: uninstall-manual uninstall-python
