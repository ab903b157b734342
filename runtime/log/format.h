// The files of a trace, as docs/trace-format.md specifies them. All integers are little-endian.
#ifndef PARTRACE_LOG_FORMAT_H
#define PARTRACE_LOG_FORMAT_H

#include <stdint.h>

// In the trace folder. The job file is one line of text: "partrace job TOKEN\n".
#define TRACE_JOB_FILE "job"
#define TRACE_JOB_PREFIX "partrace job "
#define TRACE_LOG_FILE "rank-%u.log"
#define TRACE_LIVE_FILE "rank-%u.live"
#define TRACE_TAIL_FILE "rank-%u.tail"
#define TRACE_OLDER_TAIL_FILE "rank-%u.older-tail"
#define TRACE_TALLY_FILE "passed" // grows by a byte for each rank that ends well under keep=failed
#define TRACE_PAYLOAD_FILE "rank-%u.payload"
#define TRACE_MODULE_FOLDER "modules"
#define TRACE_INPUT_FOLDER "inputs" // what the program read
// These hold whole traces: of forked children and traced helpers; of the program that the job became.
#define TRACE_CHILDREN_FOLDER "rank-%u.children"
#define TRACE_EXEC_FOLDER "exec"
#define TRACE_DEFAULT_ROOT "partrace"
#define TRACE_LATEST_LINK "latest"

#define LOG_MAGIC "PARTRACE"

enum {
  LOG_VERSION = 1,
  LOG_FRAME_MAGIC = 0x52465450, // "PTFR"
  // Stream 0 describes the process; stream N + 1 holds the events of thread N.
  LOG_PROCESS_STREAM = 0,
  // The frame that marks a finished log has this stream and no payload.
  LOG_CLOSING_STREAM = 0x7fffffff,
  LOG_SLOT_SIZE = 128 * 1024,
  LOG_MAX_BYTES = 16 * 1024, // of one text or bytes field
  LOG_MAX_LIST = 4096,       // entries of one list or edges field
  LOG_MAX_LANES = 4096,
};

// Opens the log file. Frames follow back to back.
struct log_header {
  char magic[8];
  uint32_t version;
  uint32_t checksum; // low half of XXH3-64 of the bytes before it
};

// Followed by one Zstandard frame with a content checksum. Together the headers are the log's index.
struct log_frame {
  uint32_t magic;
  uint32_t stream;
  uint32_t sequence; // counts each stream's frames from 0
  uint32_t event_count;
  uint32_t raw_size;
  uint32_t packed_size;
  uint64_t first_time;
  uint64_t last_time;
  uint32_t summary_count; // in the tail, the first events only repeat what earlier frames said; else 0
  uint32_t checksum;      // low half of XXH3-64 of the bytes before it
};

// The live file is an array of slots: events that are in no frame yet. It exists while the process runs
// and after it was killed. A slot counts if it has events and its sequence is its stream's next one.
struct log_slot {
  uint32_t stream;
  uint32_t summary_count;
  // The size of the complete events in the low half, the sequence in the high half. One store commits both.
  uint64_t committed;
  uint8_t events[LOG_SLOT_SIZE - 16];
};

// Exit statuses of the commands, and of a program that the runtime stops.
enum { STATUS_USAGE = 64, STATUS_BAD_TRACE = 65, STATUS_DIVERGED = 67 };

#endif
