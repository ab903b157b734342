// How pclang, the pass and the runtime share the model of -fparallel-trace-model. Both C and C++ include
// this.
//
// pclang reads the model, and gives the pass `-partrace-model=PATH`, `-partrace-model-id=HASH` and, for each
// place of an activity, in their order,
//
//   -partrace-activity=KIND <tab> FIRST_LINE <tab> LAST_LINE <tab> PATTERN <tab> NAME
//
// The pass surrounds that code with __partrace_begin_activity(name) and __partrace_end_activity(name).
#ifndef PARTRACE_ACTIVITIES_H
#define PARTRACE_ACTIVITIES_H

enum partrace_place_kind {
  PARTRACE_PLACE_FUNCTION,
  PARTRACE_PLACE_LOOP,
  PARTRACE_PLACE_LINES,
  PARTRACE_PLACE_KINDS
};

// A module holds the model in an ELF note of this type: the file's path, a NUL, then its contents.
enum { PARTRACE_NOTE_MODEL = 8 };

// What each object has found, for the check after the link. The section is not loaded. Each of its lines
// begins with one of the letters below.
#define PARTRACE_SURVEY_SECTION ".partrace.survey"

enum partrace_survey {
  PARTRACE_SURVEY_MODEL = 'm',    // the hash, a space, and the source file; the object's first line
  PARTRACE_SURVEY_MATCH = 'p',    // the number of a place that has matched
  PARTRACE_SURVEY_FUNCTION = 'f', // a function's name
  PARTRACE_SURVEY_FILE = 's',     // the path of a source file, to which the lines after it refer
  PARTRACE_SURVEY_LOOP = 'l',     // the line where a loop begins
};

#endif
