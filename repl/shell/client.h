// The socket to the Python module. A message, either way, is a kind of up to 8 letters padded with
// zeros, a 64-bit length in the machine's order, and that many bytes.
#pragma once

#include <pthread.h>
#include <stdio.h>

#include "base/text.h"

enum { MESSAGE_KIND_SIZE = 8 };

typedef struct ClientChannel {
    int socket;
    pthread_t watcher;
    char kind[MESSAGE_KIND_SIZE + 1]; // of the message that is being read
    uint64_t length, unread;          // its bytes
} ClientChannel;

// Takes over standard input, and leaves /dev/null there. Once the client has gone, whatever is
// running is interrupted. False if standard input is no socket.
bool client_open(ClientChannel *client);
void client_close(ClientChannel *client);

// Passes over the rest of one message, and waits for the next. False once the client has gone.
bool client_next(ClientChannel *client);
bool client_read_text(ClientChannel *client, Text *text);
FILE *client_open_reader(ClientChannel *client); // of the message's bytes

bool client_send(ClientChannel *client, const char *kind, const void *bytes, size_t size);
FILE *client_open_writer(ClientChannel *client, const char *kind); // of any number of messages
