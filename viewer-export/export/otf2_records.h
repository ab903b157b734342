// What the parts of an OTF2 export pass to its assembly: one record for each event, keyed by location and
// time. They follow those of communicators.h.
#ifndef PARTRACE_EXPORT_OTF2_RECORDS_H
#define PARTRACE_EXPORT_OTF2_RECORDS_H

#include "viewer-export/export/caption.h"
#include "viewer-export/export/parts.h"

#include <otf2/otf2.h>

enum otf2_kind {
  OTF2_ENTER,
  OTF2_LEAVE,
  OTF2_SEND,
  OTF2_SEND_START,
  OTF2_SEND_END,
  OTF2_RECEIVE,
  OTF2_RECEIVE_START,
  OTF2_RECEIVE_END,
  OTF2_ACQUIRE,
  OTF2_RELEASE,
  OTF2_THREAD_CREATE,
  OTF2_THREAD_BEGIN,
  OTF2_THREAD_END,
  OTF2_THREAD_WAIT,
  OTF2_NOTE,
  OTF2_COUNTER,
};

// An entry or a note is followed by its caption: the name and category, each with its NUL, then for each
// detail a byte with the key, and a uint64_t or a text.
struct __attribute__((packed)) otf2_record {
  uint8_t kind;
  union {
    struct __attribute__((packed)) {
      uint32_t site;
      OTF2_RegionRole role;
      OTF2_Paradigm paradigm;
      bool is_function;
      bool is_collective;
    } caption;
    struct __attribute__((packed)) {
      uint64_t communicator;
      uint64_t bytes;
      uint64_t request;
      uint32_t peer;
      uint32_t tag;
    } message;
    struct __attribute__((packed)) {
      uint32_t number;
      uint32_t acquisition;
      OTF2_Paradigm paradigm;
    } lock;
    struct __attribute__((packed)) {
      double value;
      uint32_t label;
      bool is_of_process;
    } counter;
    uint64_t thread; // the index of the one that is created or joined
  };
};

// A key is the thread's index plus 1, the label of a track beside it or 0, the time, and a turn.
enum { OTF2_KEY_THREAD = 104, OTF2_KEY_TRACK = 80, OTF2_KEY_TIME = 20, OTF2_KEY_FIELD_MASK = 0xffffff };
#define OTF2_KEY_TIME_MASK ((UINT64_C(1) << (OTF2_KEY_TRACK - OTF2_KEY_TIME)) - 1)

void otf2_records_encode(struct part *part);

#endif
