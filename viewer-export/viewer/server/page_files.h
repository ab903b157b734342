// The files of ../page, which the build embeds.
#ifndef PARTRACE_VIEWER_PAGE_FILES_H
#define PARTRACE_VIEWER_PAGE_FILES_H

struct page_file {
  const char *name;
  const char *text;
};

// Ends with a null name.
extern const struct page_file page_files[];

#endif
