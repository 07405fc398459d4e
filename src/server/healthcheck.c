#include "server/healthcheck.h"

#include <curl/curl.h>
#include <stdlib.h>

#include "server/config.h"
#include "server/http/address.h"

#define READY_PATH "/readyz"

enum { TIMEOUT_SECONDS = 4, STATUS_READY = 200, URL_MAX = ADDRESS_TEXT_MAX + sizeof READY_PATH };

/* A server on 0.0.0.0 or [::] answers on 127.0.0.1 too. */
static err_code find_url(const char *listen, char out[URL_MAX], err_info *err)
{
    address server;
    if (!address_parse(span_of(listen), true, &server) || address_port(&server) == 0)
        return err_field(err, "--listen", "--listen must be the server's address and port, not '%.*s'.",
                         QUOTED(span_of(listen)));
    if (!address_is_loopback(&server))
        server.v4 = (struct sockaddr_in){.sin_family = AF_INET,
                                         .sin_port = htons((uint16_t)address_port(&server)),
                                         .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    char origin[ADDRESS_TEXT_MAX];
    address_format_url(&server, origin);
    snprintf(out, URL_MAX, "%s" READY_PATH, origin);
    return ERR_OK;
}

static size_t discard([[maybe_unused]] const char *bytes, size_t size, size_t count,
                      [[maybe_unused]] void *context)
{
    return size * count;
}

static CURLcode fetch_status(const char *url, long *status)
{
    CURL *transfer = curl_easy_init();
    bool is_set_up = transfer && curl_easy_setopt(transfer, CURLOPT_URL, url) == CURLE_OK &&
                     curl_easy_setopt(transfer, CURLOPT_PROXY, "") == CURLE_OK &&
                     curl_easy_setopt(transfer, CURLOPT_TIMEOUT, (long)TIMEOUT_SECONDS) == CURLE_OK &&
                     curl_easy_setopt(transfer, CURLOPT_WRITEFUNCTION, discard) == CURLE_OK;
    CURLcode result = is_set_up ? curl_easy_perform(transfer) : CURLE_FAILED_INIT;
    if (result == CURLE_OK)
        result = curl_easy_getinfo(transfer, CURLINFO_RESPONSE_CODE, status);
    curl_easy_cleanup(transfer);
    return result;
}

static err_code check_ready(int argc, char **argv, err_info *err)
{
    config settings;
    char url[URL_MAX];
    TRY(config_parse(argc, argv, &settings, err));
    TRY(find_url(settings.listen, url, err));

    long status = 0;
    CURLcode result = fetch_status(url, &status);
    if (result != CURLE_OK)
        return err_set(err, ERR_UNAVAILABLE, "%s did not answer: %s.", url, curl_easy_strerror(result));
    if (status != STATUS_READY)
        return err_set(err, ERR_UNAVAILABLE, "%s answered %ld.", url, status);
    return ERR_OK;
}

int healthcheck_main(int argc, char **argv)
{
    err_info err;
    if (check_ready(argc, argv, &err) == ERR_OK)
        return EXIT_SUCCESS;
    fprintf(stderr, "kindred: %s\n", err.detail);
    return EXIT_FAILURE;
}
