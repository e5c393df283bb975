#include "shell/client.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/interrupt.h"

// The C library reads all of a custom stream's bytes through its buffer, but writes past it.
enum { READ_BUFFER_SIZE = 256 << 10, WRITE_BUFFER_SIZE = 16 << 10 };

typedef struct MessageHeader {
    char kind[MESSAGE_KIND_SIZE];
    uint64_t length;
} MessageHeader;

typedef struct MessageStream {
    ClientChannel *client;
    const char *kind; // of the messages that it writes
    char buffer[];
} MessageStream;

static void *watch_for_hangup(void *context) {
    const ClientChannel *client = context;
    struct pollfd hangup = {.fd = client->socket, .events = POLLRDHUP};
    while (poll(&hangup, 1, -1) < 0 && errno == EINTR) continue;
    interrupt_raise();
    return NULL;
}

bool client_open(ClientChannel *client) {
    struct stat input;
    if (fstat(STDIN_FILENO, &input) != 0 || !S_ISSOCK(input.st_mode)) return false;
    *client = (ClientChannel){.socket = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)};
    if (client->socket < 0 || !freopen("/dev/null", "r", stdin)) return false;
    // A signal is for the thread that it may have to wake.
    sigset_t every_signal, before;
    sigfillset(&every_signal);
    pthread_sigmask(SIG_SETMASK, &every_signal, &before);
    int failure = pthread_create(&client->watcher, NULL, watch_for_hangup, client);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return !failure;
}

void client_close(ClientChannel *client) {
    shutdown(client->socket, SHUT_RDWR);
    pthread_join(client->watcher, NULL);
    close(client->socket);
}

static bool receive_all(ClientChannel *client, void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t got = recv(client->socket, (char *)bytes + done, size - done, 0);
        if (got < 0 && errno == EINTR) continue;
        if (got <= 0) return false;
        done += got;
    }
    return true;
}

static bool send_all(ClientChannel *client, const void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t sent = send(client->socket, (const char *)bytes + done, size - done, MSG_NOSIGNAL);
        if (sent < 0 && errno == EINTR) continue;
        if (sent < 0) return false;
        done += sent;
    }
    return true;
}

// Up to `size` bytes of the message: 0 at its end, and -1 if the client has gone.
static ssize_t read_some(ClientChannel *client, char *bytes, size_t size) {
    size = MIN(size, client->unread);
    if (!receive_all(client, bytes, size)) return -1;
    client->unread -= size;
    return (ssize_t)size;
}

// With no `text`, the bytes are dropped.
bool client_read_text(ClientChannel *client, Text *text) {
    while (client->unread) {
        char piece[64 << 10];
        ssize_t got = read_some(client, piece, sizeof piece);
        if (got < 0) return false;
        if (text) text_append(text, piece, got);
    }
    return true;
}

bool client_next(ClientChannel *client) {
    MessageHeader header;
    if (!client_read_text(client, NULL) || !receive_all(client, &header, sizeof header))
        return false;
    memcpy(client->kind, header.kind, sizeof header.kind);
    client->length = client->unread = header.length;
    return true;
}

bool client_send(ClientChannel *client, const char *kind, const void *bytes, size_t size) {
    MessageHeader header = {.length = size};
    memcpy(header.kind, kind, strnlen(kind, sizeof header.kind));
    return send_all(client, &header, sizeof header) && send_all(client, bytes, size);
}

static ssize_t stream_read(void *cookie, char *bytes, size_t size) {
    return read_some(((MessageStream *)cookie)->client, bytes, size);
}

static ssize_t stream_write(void *cookie, const char *bytes, size_t size) {
    const MessageStream *stream = cookie;
    return client_send(stream->client, stream->kind, bytes, size) ? (ssize_t)size : 0;
}

// It tells the position, and cannot change it.
static int stream_seek(void *cookie, off64_t *offset, int whence) {
    const ClientChannel *client = ((MessageStream *)cookie)->client;
    if (whence != SEEK_CUR || *offset != 0) {
        errno = ESPIPE;
        return -1;
    }
    *offset = (off64_t)(client->length - client->unread);
    return 0;
}

static int stream_close(void *cookie) {
    free(cookie);
    return 0;
}

static FILE *open_stream(ClientChannel *client, const char *kind, const char *mode, size_t size) {
    MessageStream *stream = mem_alloc(sizeof *stream + size);
    stream->client = client;
    stream->kind = kind;
    cookie_io_functions_t functions = {stream_read, stream_write, stream_seek, stream_close};
    FILE *file = fopencookie(stream, mode, functions);
    if (!file) abort(); // out of memory, as in mem_alloc
    setvbuf(file, stream->buffer, _IOFBF, size);
    return file;
}

FILE *client_open_reader(ClientChannel *client) {
    return open_stream(client, NULL, "r", READ_BUFFER_SIZE);
}

FILE *client_open_writer(ClientChannel *client, const char *kind) {
    return open_stream(client, kind, "w", WRITE_BUFFER_SIZE);
}
