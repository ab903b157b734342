// The page's own URL has the token as a parameter. All else lies below /TOKEN/, so that relative URLs carry
// it and no cookie is needed, which other servers on this host would get too.
#include "viewer-export/viewer/server/http.h"

#include "viewer-export/trace/hex.h"
#include "viewer-export/viewer/server/page_files.h"
#include "viewer-export/viewer/server/request.h"

#include <arpa/inet.h>
#include <errno.h>
#include <inttypes.h>
#include <sys/random.h>
#include <unistd.h>

#define API_FOLDER "api/"
#define FRONT_PAGE "index.html"

enum { IDLE_SECONDS = 60, MAX_CONNECTIONS = 256, REQUEST_ROOM = 128 * 1024 };

static const struct route {
  const char *method;
  const char *name;
  bool needs_index;
  void (*answer)(struct request *request);
} routes[] = {
#define ROUTE(method, name, needs_index, description) {#method, #name, needs_index, answer_##name},
#include "viewer-export/viewer/server/routes.def"
#undef ROUTE
};

static const char *const safety_headers[][2] = {
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
     "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
    {"X-Content-Type-Options", "nosniff"},
    {"Referrer-Policy", "same-origin"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Cache-Control", "no-store"},
};

static const char *const content_types[][2] = {{".html", "text/html; charset=utf-8"},
                                               {".js", "text/javascript; charset=utf-8"},
                                               {".css", "text/css; charset=utf-8"},
                                               {".svg", "image/svg+xml"}};

static const char *header(const struct request *request, const char *name) {
  return MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

// Any port will do, since a tunnel may have another than ours.
static void check_sender(struct request *request) {
  const char *host = header(request, MHD_HTTP_HEADER_HOST);
  if (!host || !g_regex_match_simple("(?i)^(localhost|127\\.0\\.0\\.1|\\[::1\\])(:[0-9]{1,5})?\\z", host,
                                     G_REGEX_RAW, 0)) {
    request_refuse(request, MHD_HTTP_FORBIDDEN, "the Host header must name localhost, 127.0.0.1 or [::1]");
    return;
  }
  const char *origin = header(request, MHD_HTTP_HEADER_ORIGIN);
  g_autofree char *own_origin = g_strconcat("http://", host, NULL);
  if (origin && g_ascii_strcasecmp(origin, own_origin) != 0)
    request_refuse(request, MHD_HTTP_FORBIDDEN, "the Origin header names another site");
}

// Takes the same time wherever they differ.
static bool starts_with(const char *secret, const char *text, char next) {
  size_t size = strlen(secret);
  if (!text || strlen(text) < size)
    return false;
  volatile unsigned difference = (unsigned char)(text[size] ^ next);
  for (size_t i = 0; i < size; i++)
    difference |= (unsigned char)(text[i] ^ secret[i]);
  return !difference;
}

// The part of the path after the token.
static const char *admit(struct request *request, const char *path) {
  struct viewer *viewer = request->viewer;
  check_sender(request);
  if (!request->refusal && viewer->ticket &&
      starts_with(viewer->ticket, request_find(request, "ticket"), 0)) {
    g_clear_pointer(&viewer->ticket, g_free);
    request_refuse(request, MHD_HTTP_SEE_OTHER, "%s", viewer->url);
  }
  path += *path == '/';
  if (starts_with(viewer->token, path, '/'))
    return path + strlen(viewer->token) + 1;
  if (!starts_with(viewer->token, request_find(request, "token"), 0))
    request_refuse(request, MHD_HTTP_FORBIDDEN,
                   "the token is missing or wrong; open the whole URL that `partrace view` printed");
  return path;
}

static void require_method(struct request *request, const char *method, const char *expected) {
  bool is_head = g_str_equal(method, MHD_HTTP_METHOD_HEAD);
  if (!g_str_equal(is_head ? MHD_HTTP_METHOD_GET : method, expected))
    request_refuse(request, MHD_HTTP_METHOD_NOT_ALLOWED, "this takes %s, not %.20s", expected, method);
}

static const char *serve_file(struct request *request, const char *name, const char *method) {
  const struct page_file *file = page_files;
  while (file->name && !g_str_equal(file->name, *name ? name : FRONT_PAGE))
    file++;
  if (!file->name) {
    request_refuse(request, MHD_HTTP_NOT_FOUND, "there is no file '%.80s'", name);
    return NULL;
  }
  require_method(request, method, MHD_HTTP_METHOD_GET);
  g_string_assign(request->reply, file->text);
  if (g_str_equal(file->name, FRONT_PAGE))
    g_string_replace(request->reply, "@TOKEN@", request->viewer->token, 0);
  size_t type = 0;
  while (type + 1 < G_N_ELEMENTS(content_types) && !g_str_has_suffix(file->name, content_types[type][0]))
    type++;
  return content_types[type][1];
}

static const char *serve_answer(struct request *request, const char *name, const char *method) {
  const struct route *route = routes;
  while (route != routes + G_N_ELEMENTS(routes) && !g_str_equal(route->name, name))
    route++;
  if (route == routes + G_N_ELEMENTS(routes)) {
    request_refuse(request, MHD_HTTP_NOT_FOUND, "there is no request '%.80s'", name);
    return NULL;
  }
  require_method(request, method, route->method);
  if (route->needs_index && !request->index)
    request_refuse(request, MHD_HTTP_SERVICE_UNAVAILABLE, "the index is still being built");
  if (route->needs_index && request_find(request, "build") &&
      request_number(request, "build", 0, UINT64_MAX) != request->viewer->keeper.build)
    request_refuse(request, MHD_HTTP_SERVICE_UNAVAILABLE, "the index was built anew; ask for 'run' again");
  request->generation = route->needs_index ? request->viewer->keeper.generation : 0;
  reply_open_object(request->reply, NULL);
  if (!request->refusal)
    route->answer(request);
  reply_close_object(request->reply);
  return "application/json";
}

static enum MHD_Result respond(struct request *request, const char *content_type) {
  if (request->refusal) {
    g_autofree char *valid = g_utf8_make_valid(request->refusal, -1);
    g_string_printf(request->reply, "%s\n", valid);
    content_type = "text/plain; charset=utf-8";
    g_free(request->refusal);
  }
  size_t size = request->reply->len;
  struct MHD_Response *response =
      MHD_create_response_from_buffer_with_free_callback(size, g_string_free(request->reply, false), g_free);
  MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, content_type);
  for (size_t i = 0; i < G_N_ELEMENTS(safety_headers); i++)
    MHD_add_response_header(response, safety_headers[i][0], safety_headers[i][1]);
  g_autofree char *generation = g_strdup_printf("%" PRIu64, request->generation);
  if (request->generation)
    MHD_add_response_header(response, "Index-Generation", generation);
  if (request->status == MHD_HTTP_SEE_OTHER)
    MHD_add_response_header(response, MHD_HTTP_HEADER_LOCATION, request->viewer->url);
  enum MHD_Result result = MHD_queue_response(request->connection, request->status, response);
  MHD_destroy_response(response);
  return result;
}

// The library calls this for the headers, for each piece of a body, and at the end. An answer to the first
// call would close the connection.
static enum MHD_Result handle(void *viewer, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *body, size_t *body_size,
                              void **has_begun) {
  (void)version, (void)body;
  struct request request = {connection, viewer, .status = MHD_HTTP_OK};
  const char *length = header(&request, MHD_HTTP_HEADER_CONTENT_LENGTH);
  bool has_body =
      (length && !g_str_equal(length, "0")) || header(&request, MHD_HTTP_HEADER_TRANSFER_ENCODING);
  if (!*has_begun && !has_body) {
    *has_begun = viewer;
    return MHD_YES;
  }
  *body_size = 0;
  request.index = keeper_ready_index(&request.viewer->keeper);
  request.reply = g_string_new(NULL);
  const char *name = admit(&request, path);
  if (has_body)
    request_refuse(&request, MHD_HTTP_CONTENT_TOO_LARGE, "a request takes no body");
  const char *content_type = request.refusal ? NULL
                             : g_str_has_prefix(name, API_FOLDER)
                                 ? serve_answer(&request, name + strlen(API_FOLDER), method)
                                 : serve_file(&request, name, method);
  return respond(&request, content_type);
}

// Returns -1 and sets errno on failure.
static int listen_on_loopback(uint16_t *port) {
  struct sockaddr_in address = {AF_INET, htons(*port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  if (listener < 0)
    return -1;
  if (setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) ||
      bind(listener, (struct sockaddr *)&address, sizeof address) || listen(listener, SOMAXCONN) ||
      getsockname(listener, (struct sockaddr *)&address, &(socklen_t){sizeof address})) {
    int cause = errno;
    close(listener);
    errno = cause;
    return -1;
  }
  *port = ntohs(address.sin_port);
  return listener;
}

bool http_start(struct viewer *viewer, GError **error) {
  uint16_t port = viewer->options.port;
  uint8_t secret[2 * TOKEN_BYTES];
  int listener = getentropy(secret, sizeof secret) ? -1 : listen_on_loopback(&port);
  if (listener >= 0)
    viewer->daemon = MHD_start_daemon(
        MHD_USE_EPOLL, 0, NULL, NULL, handle, viewer, MHD_OPTION_LISTEN_SOCKET, listener,
        MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS, MHD_OPTION_CONNECTION_LIMIT, MAX_CONNECTIONS,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)REQUEST_ROOM, MHD_OPTION_END);
  if (!viewer->daemon) {
    g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(errno), "cannot listen on 127.0.0.1:%u: %s%s",
                port, g_strerror(errno), port ? "; choose another --port, or leave it out" : "");
    return false;
  }
  viewer->token = hex_encode(secret, TOKEN_BYTES);
  viewer->ticket = hex_encode(secret + TOKEN_BYTES, TOKEN_BYTES);
  viewer->ticket_url = g_strdup_printf("http://127.0.0.1:%u/?ticket=%s", port, viewer->ticket);
  viewer->url = g_strdup_printf("http://127.0.0.1:%u/?token=%s", port, viewer->token);
  return true;
}

void http_serve(struct viewer *viewer, int milliseconds) { MHD_run_wait(viewer->daemon, milliseconds); }

void http_stop(struct viewer *viewer) {
  g_clear_pointer(&viewer->daemon, MHD_stop_daemon);
  g_free(viewer->token);
  g_free(viewer->url);
  g_free(viewer->ticket);
  g_free(viewer->ticket_url);
}
