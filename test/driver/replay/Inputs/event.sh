#!/bin/sh
# Usage: event.sh TRACE PATTERN [LATER]
# Prints the name of the first event whose line in the dump matches, or of the one LATER events after it.
partrace dump "$1" | awk -v pattern="$2" -v later="${3:-0}" '
  !found && $0 ~ pattern { split($2, parts, ":"); print parts[1] ":" parts[2] + later; found = 1 }
  END { exit !found }'
