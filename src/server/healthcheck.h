/* `kindred healthcheck`, for containers that hold no other HTTP client. */
#ifndef SERVER_HEALTHCHECK_H
#define SERVER_HEALTHCHECK_H

/* Takes the arguments that follow the command, which are those of `serve`. Gives the exit status: 0 if that
 * server is ready, and otherwise 1 with the reason on standard error. Docker reserves the status 2. */
int healthcheck_main(int argc, char **argv);

#endif
