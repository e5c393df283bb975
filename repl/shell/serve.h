// `--serve`: a session that the Python module drives, through client.h.
//
//   json, text   statements, to be run with output of that format
//   cell         likewise, as text with tables in HTML and figures in SVG
//   put, scalar  a name; the next message is a .npy file with its new value
//   get          a name, whose value is sent as a .npy file
//
// The answer is any number of messages of the kinds stdout, stderr, html, svg and npy, and then one
// that is ok, failed, stopped (by SIGINT) or quit. The start of the session is answered so too.
#pragma once

#include "shell/options.h"

int serve_run(const Options *options); // gives the exit status
