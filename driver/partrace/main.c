// partrace: finds the subcommand, parses its options and runs it. Help comes from the same tables.
#include "driver/partrace/command.h"

#include <errno.h>
#include <stdio.h>

static const struct command *const commands[] = {
#define COMMAND(name) &name##_command,
#include "driver/partrace/commands.def"
#undef COMMAND
};

static void print_overview(FILE *out) {
  fputs("Usage: partrace COMMAND [OPTIONS] [TRACE]\n\n"
        "Works with the traces of programs that were built with pclang -fparallel-trace.\n"
        "TRACE defaults to " COMMAND_DEFAULT_TRACE ".\n\nCommands:\n",
        out);
  for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
    fprintf(out, "  %-8s %s\n", commands[i]->name, commands[i]->summary);
  fputs("\n'partrace help COMMAND' lists a command's options; 'partrace --version' prints the version.\n",
        out);
}

static void print_help(const struct command *command) {
  printf("Usage: partrace %s [OPTIONS] %s\n\n%s.\n\nOptions:\n", command->name, command->operands,
         command->summary);
  for (const GOptionEntry *option = command->options; option && option->long_name; option++) {
    g_autofree char *short_form =
        option->short_name ? g_strdup_printf("-%c,", option->short_name) : g_strdup("");
    g_autofree char *long_form = g_strjoin(" ", option->long_name, option->arg_description, NULL);
    if (!(option->flags & G_OPTION_FLAG_HIDDEN))
      printf("  %3s --%-20s %s\n", short_form, long_form, option->description);
  }
  printf("  -h, --%-20s Print this help\n", "help");
  if (command->details)
    printf("\n%s\n", command->details);
}

static const struct command *find_command(const char *name) {
  for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
    if (g_str_equal(commands[i]->name, name))
      return commands[i];
  command_fail(STATUS_USAGE, "unknown command '%s'; 'partrace help' lists the commands", name);
}

// `argv` starts with the command's name.
static int run_command(const struct command *command, int argc, char **argv) {
  gboolean wants_help = false;
  g_auto(GStrv) operands = NULL;
  const GOptionEntry common_options[] = {
      {"help", 'h', 0, G_OPTION_ARG_NONE, &wants_help, NULL, NULL},
      {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, (gpointer)&operands, NULL, NULL},
      G_OPTION_ENTRY_NULL,
  };
  g_autoptr(GOptionContext) context = g_option_context_new(NULL);
  g_option_context_set_help_enabled(context, false);
  g_option_context_add_main_entries(context, common_options, NULL);
  if (command->options)
    g_option_context_add_main_entries(context, command->options, NULL);

  GError *error = NULL;
  if (!g_option_context_parse(context, &argc, &argv, &error))
    command_fail(STATUS_USAGE, "%s; see 'partrace help %s'", error->message, command->name);
  if (wants_help) {
    print_help(command);
    return 0;
  }
  if (!operands)
    operands = g_new0(char *, 1);
  if (command->max_operands >= 0 && g_strv_length(operands) > (guint)command->max_operands)
    command_fail(STATUS_USAGE, "unexpected argument '%s'; see 'partrace help %s'",
                 operands[command->max_operands], command->name);
  return command->run(operands);
}

static int dispatch(int argc, char **argv) {
  if (argc < 2) {
    print_overview(stderr);
    return STATUS_USAGE;
  }
  if (g_str_equal(argv[1], "--version"))
    printf("partrace %s (trace format %d)\n", PCLANG_VERSION, LOG_VERSION);
  else if (!g_strv_contains((const char *[]){"help", "--help", "-h", NULL}, argv[1]))
    return run_command(find_command(argv[1]), argc - 1, argv + 1);
  else if (argc > 2)
    print_help(find_command(argv[2]));
  else
    print_overview(stdout);
  return 0;
}

int main(int argc, char **argv) {
  int status = dispatch(argc, argv);
  if (fflush(stdout) != 0 || ferror(stdout))
    command_fail(STATUS_IO_ERROR, "cannot write the output: %s", g_strerror(errno));
  return status;
}
