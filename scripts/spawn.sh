#!/bin/sh
# For callers of the original spawn.sh, which printed no summary.
self=$0
while [ -L "$self" ]; do
  target=$(readlink "$self")
  case $target in /*) self=$target ;; *) self=$(dirname "$self")/$target ;; esac
done
case $self in */*) scripts=${self%/*} ;; *) scripts=. ;; esac
set -- spawn --quiet "$@"
. "$scripts/start.sh"
