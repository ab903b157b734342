// Weaves the calls that a replay has noted into a thread's recorded events, properly nested.
//
// An added event lies between two recorded ones. It gets the share of the recorded time between them that it
// had of the thread's running time in the replay.
#ifndef PARTRACE_REFINE_WEAVER_H
#define PARTRACE_REFINE_WEAVER_H

#include "viewer-export/refine/notes.h"
#include "viewer-export/refine/transcript.h"

// Returns the number of calls that it has added.
uint64_t weaver_write_thread(struct transcript *transcript, struct note_reader notes);

#endif
