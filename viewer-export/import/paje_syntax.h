// The lines of a Pajé file as records, whose layout its %EventDef blocks declare.
#ifndef PARTRACE_IMPORT_PAJE_SYNTAX_H
#define PARTRACE_IMPORT_PAJE_SYNTAX_H

#include "viewer-export/import/lines.h"

// RECORD(name, the fields that it needs).
#define PAJE_RECORDS                                                                                         \
  RECORD(DefineContainerType, NEEDS(Type) | NEEDS(Name))                                                     \
  RECORD(DefineStateType, NEEDS(Type) | NEEDS(Name))                                                         \
  RECORD(DefineEventType, NEEDS(Type) | NEEDS(Name))                                                         \
  RECORD(DefineVariableType, NEEDS(Type) | NEEDS(Name))                                                      \
  RECORD(DefineLinkType, NEEDS(Type) | NEEDS(Name))                                                          \
  RECORD(DefineEntityValue, NEEDS(Type) | NEEDS(Name))                                                       \
  RECORD(CreateContainer, NEEDS_PLACE | NEEDS(Name))                                                         \
  RECORD(DestroyContainer, NEEDS(Time) | NEEDS(Name))                                                        \
  RECORD(SetState, NEEDS_PLACE | NEEDS(Value))                                                               \
  RECORD(PushState, NEEDS_PLACE | NEEDS(Value))                                                              \
  RECORD(PopState, NEEDS_PLACE)                                                                              \
  RECORD(ResetState, NEEDS_PLACE)                                                                            \
  RECORD(NewEvent, NEEDS_PLACE | NEEDS(Value))                                                               \
  RECORD(SetVariable, NEEDS_PLACE | NEEDS(Value))                                                            \
  RECORD(AddVariable, NEEDS_PLACE | NEEDS(Value))                                                            \
  RECORD(SubVariable, NEEDS_PLACE | NEEDS(Value))                                                            \
  RECORD(StartLink, NEEDS_PLACE | NEEDS(StartContainer) | NEEDS(Key))                                        \
  RECORD(EndLink, NEEDS_PLACE | NEEDS(EndContainer) | NEEDS(Key))

enum paje_kind {
#define RECORD(name, needs) PAJE_##name,
  PAJE_RECORDS
#undef RECORD
      PAJE_UNKNOWN
};

enum paje_field {
  PAJE_Time,
  PAJE_Alias,
  PAJE_Type,
  PAJE_Name,
  PAJE_Container,
  PAJE_StartContainer,
  PAJE_EndContainer,
  PAJE_Value,
  PAJE_Key,
  // Not the format's own.
  PAJE_File,
  PAJE_Line,
  PAJE_Function,
  PAJE_Category,
  PAJE_Details,
  PAJE_Size,
  PAJE_Tag,
  PAJE_FIELDS
};

struct paje_record {
  enum paje_kind kind;
  const char *fields[PAJE_FIELDS]; // null if the record has none; they last as long as the line
};

struct paje_syntax;

struct paje_syntax *paje_syntax_new(struct lines *lines);
// Returns true if the line is a record. Otherwise it declares one, says nothing, or sets the error.
bool paje_syntax_read(struct paje_syntax *syntax, char *line, struct paje_record *record);
// Complains if the file ends inside a declaration.
void paje_syntax_free(struct paje_syntax *syntax);

#endif
