// Listens on the loopback interface, admits only the page that the printed URL opens, and routes its
// requests.
#ifndef PARTRACE_VIEWER_HTTP_H
#define PARTRACE_VIEWER_HTTP_H

#include "viewer-export/viewer/server/state.h"

// Sets the viewer's daemon, token, ticket and URLs.
bool http_start(struct viewer *viewer, GError **error);
// Answers what has come in, after waiting at most that long for something.
void http_serve(struct viewer *viewer, int milliseconds);
void http_stop(struct viewer *viewer);

#endif
