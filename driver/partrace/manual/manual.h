// The manual that is made of the topics: help, explanations, man pages and the reference.
#ifndef PARTRACE_DRIVER_MANUAL_MANUAL_H
#define PARTRACE_DRIVER_MANUAL_MANUAL_H

#include "driver/partrace/command.h"
#include "viewer-export/advice/topics.h"

#include <stdio.h>

// The library's topics, and those of the commands.
const struct topics *manual_topics(void);
const struct topic *manual_command_topic(const struct command *command);
// Like "-o, --output FILE" or "max_size=SIZE". The caller frees it.
char *manual_heading(const struct topic *topic);

void help_print_overview(FILE *out);
void help_print_command(const struct command *command);
// In an example, {rank} stands for `rank`.
void help_print_topic(const struct topic *topic, const char *rank);
// The caller frees it.
char *manual_example(const struct topic *topic, const char *rank);

// Writes partrace.1, pclang.1 and a page for each command. Exits on failure.
void man_write_pages(const char *folder);
// As Markdown.
void reference_print(void);

#endif
