/* Replies of unknown length. The connection sends a batch, and is suspended while the pool makes the next;
 * the socket's own buffer keeps the client busy meanwhile. */
#include "server/http/internal.h"
#include "server/problem.h"

/* Large enough to make the trip to the pool and back a small part of the cost. */
constexpr size_t BATCH_SIZE = KIB(512);

/* What an HTTP/1.0 client is sent at a time. Chunks are cut to the connection's memory instead. */
constexpr size_t BLOCK_SIZE = KIB(64);

void http_stream(http_call *call, http_producer *produce, void *context)
{
    exchange_of(call)->stream = (stream_state){.produce = produce, .context = context};
}

static err_code fill_batch(stream_state *stream, buffer *batch, err_info *err)
{
    while (batch->size < BATCH_SIZE && !stream->has_ended) {
        size_t before = batch->size;
        TRY(stream->produce(stream->context, batch, err));
        TRY(buffer_status(batch, err));
        stream->has_ended = batch->size == before;
    }
    return ERR_OK;
}

static void produce_on_pool(exchange *x)
{
    x->outcome = fill_batch(&x->stream, &x->call.reply, &x->err);
    MHD_resume_connection(x->connection);
}

static ssize_t read_stream(void *context, [[maybe_unused]] uint64_t position, char *out, size_t room)
{
    exchange *x = context;
    stream_state *stream = &x->stream;
    buffer *batch = &x->call.reply;
    if (x->outcome != ERR_OK) {
        reply_log_failure(x, "stream_cut", problem_status(x->outcome));
        return MHD_CONTENT_READER_END_WITH_ERROR;
    }
    if (stream->sent < batch->size) {
        if (stream->sent == 0)
            client_enter(x->client, CLIENT_READS);
        size_t size = size_min(room, batch->size - stream->sent);
        memcpy(out, batch->data + stream->sent, size);
        stream->sent += size;
        return (ssize_t)size;
    }
    if (stream->has_ended)
        return MHD_CONTENT_READER_END_OF_STREAM;
    batch->size = stream->sent = 0;
    client_enter(x->client, CLIENT_WAITS);
    MHD_suspend_connection(x->connection);
    dispatch_step(x, produce_on_pool);
    return 0;
}

struct MHD_Response *stream_response(exchange *x)
{
    /* libmicrohttpd 0.9 sends the closing chunk even for HEAD, where it would start the next reply. */
    if (strcmp(x->method, "HEAD") == 0)
        x->must_close = true;
    return MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, BLOCK_SIZE, read_stream, x, nullptr);
}
