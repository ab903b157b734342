// The tables of facts.def: what the analyses know about a trace, in a form that rules can query.
#ifndef PARTRACE_ADVICE_FACTS_H
#define PARTRACE_ADVICE_FACTS_H

#include "viewer-export/tables/tables.h"

// The last one has no name.
extern const struct table_description fact_descriptions[];

// Opens the trace's tables, and adds these.
struct tables *facts_open(struct model *model, GError **error);

#endif
