// What the server's files share.
#ifndef PARTRACE_VIEWER_STATE_H
#define PARTRACE_VIEWER_STATE_H

#include "viewer-export/viewer/server/keeper.h"
#include "viewer-export/viewer/viewer.h"

enum { TOKEN_BYTES = 16 };

struct viewer {
  struct viewer_options options;
  struct MHD_Daemon *daemon;
  char *token;
  char *url;
  char *ticket; // null once it is used
  char *ticket_url;
  struct keeper keeper;
  struct tool_run *runs;         // one for each tool
  struct event_clock *positions; // of the replay's threads; null until needed
  struct symbols *symbols;       // of the process that was last asked about; may be null
  uint64_t symbols_key;
  GHashTable *source_sums; // see symbols_read_source_sums; null until needed
};

#endif
