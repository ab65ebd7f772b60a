#!/bin/sh
# Makes the configure script. A release tarball already has one.
set -e
cd "$(dirname "$0")"
mkdir -p m4
exec autoreconf --install
