/* The server's process. */
#include "support/service.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_ARGUMENTS = 32, POLL_MICROSECONDS = 2000, LOG_TAIL = 3000 };

static const char *log_path(const service *s)
{
    return textf("%s/log", s->directory);
}

const char *service_log(const service *s)
{
    return text_of_file(log_path(s));
}

static const char *tail(const char *log)
{
    return log + strlen(log) - size_min(strlen(log), LOG_TAIL);
}

static void stop_if_running(void *s)
{
    if (((service *)s)->pid)
        service_stop(s);
}

service *service_new()
{
    service fresh = {.binary = KINDRED_BINARY, .directory = test_directory()};
    fresh.db = database_new(fresh.directory);
    return arena_adopt(test_arena, arena_copy(test_arena, &fresh, 1, sizeof fresh), stop_if_running);
}

/* The developer's own settings must not reach the server. */
static void forget_settings()
{
    for (char **entry = environ; *entry;) {
        if (strncmp(*entry, "KINDRED_", strlen("KINDRED_")) == 0 &&
            strncmp(*entry, "KINDRED_TEST_", strlen("KINDRED_TEST_")) != 0)
            unsetenv(textf("%.*s", (int)strcspn(*entry, "="), *entry));
        else
            entry++;
    }
}

void service_spawn(service *s)
{
    const char *arguments[MOST_ARGUMENTS] = {s->binary, "serve", "--listen", "127.0.0.1:0", "--db", s->db};
    size_t count = 0;
    while (arguments[count])
        count++;
    for (const char *const *flag = s->flags; flag && *flag; flag++) {
        ck_assert_uint_lt(count + 1, MOST_ARGUMENTS);
        arguments[count++] = *flag;
    }
    forget_settings();
    if (s->key)
        setenv("KINDRED_API_KEY", s->key, 1);

    int log = open(log_path(s), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    ck_assert(log >= 0 && s->pid == 0);
    s->pid = fork();
    ck_assert(s->pid >= 0);
    if (s->pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL); /* A test that fails never gets to stop it. */
        if (dup2(log, STDERR_FILENO) >= 0 && chdir(s->directory) == 0)
            execv(s->binary, (char *const *)arguments);
        _exit(127);
    }
    close(log);
}

/* Gives whether it listens; if not, it has ended with `status`. */
static bool comes_to_listen(service *s, int *status)
{
    static const char mark[] = " listening address=\"http://";
    while (waitpid(s->pid, status, WNOHANG) == 0) {
        const char *found = strstr(service_log(s), mark);
        if (found && strchr(found, '\n')) {
            const char *address = found + strlen(mark);
            s->address = arena_string(test_arena, (span){address, strcspn(address, "\"")});
            return true;
        }
        usleep(POLL_MICROSECONDS);
    }
    s->pid = 0;
    return false;
}

void service_await(service *s)
{
    int status;
    if (!comes_to_listen(s, &status))
        ck_abort_msg("%s did not start (wait status %d): %s", s->binary, status, tail(service_log(s)));
}

void service_start(service *s)
{
    service_spawn(s);
    service_await(s);
}

service *serve_with(const char *const *flags)
{
    service *s = service_new();
    s->flags = flags;
    service_start(s);
    return s;
}

service *serve()
{
    return serve_with(nullptr);
}

static const char *log_without_reports(const service *s)
{
    const char *log = service_log(s);
    const char *report = strstr(log, "Sanitizer");
    if (!report)
        report = strstr(log, "runtime error:");
    if (!report)
        return log;
    while (report > log && report[-1] != '\n')
        report--;
    ck_abort_msg("%.*s", LOG_TAIL, report);
}

const char *service_refusal(service *s)
{
    int status;
    service_spawn(s);
    ck_assert_msg(!comes_to_listen(s, &status), "the server started");
    ck_assert(WIFEXITED(status) && WEXITSTATUS(status) != 0);
    return log_without_reports(s);
}

static int end_with(service *s, int signal_number)
{
    int status;
    pid_t pid = s->pid;
    s->pid = 0;
    ck_assert(pid > 0 && kill(pid, signal_number) == 0 && waitpid(pid, &status, 0) == pid);
    return status;
}

void service_stop(service *s)
{
    int status = end_with(s, SIGTERM);
    const char *log = log_without_reports(s);
    ck_assert_msg(status == 0 && strstr(log, " stopped\n"), "unclean exit (wait status %d): %s", status,
                  tail(log));
}

void service_kill_replica(service *s)
{
    int status = end_with(s, SIGKILL);
    const char *log = log_without_reports(s);
    ck_assert_msg(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL, "it had already ended: %s", tail(log));
}

void service_kill(service *s)
{
    service_kill_replica(s);
    database_end_leases(s->db);
}
