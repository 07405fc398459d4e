# From the repository's root:
#   docker build -f docker/Dockerfile -t kindred .
#   docker run -e KINDRED_API_KEY -p 8080:8080 -v kindred:/data kindred
FROM debian:12-slim AS build
RUN apt-get update && apt-get install -y --no-install-recommends make
WORKDIR /source
COPY scripts scripts
RUN scripts/require build
COPY . .
RUN make install PREFIX=/usr/local CFLAGS=-O2

FROM debian:12-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends \
        ca-certificates libcurl4 libisal2 \
        libjansson4 libmicrohttpd12 libsodium23 libsqlite3-0 libutf8proc2 libuv1 libxxhash0 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --system --uid 10001 kindred \
    && install -d -o kindred /data
COPY --from=build /usr/local/bin/kindred /usr/local/bin/kindred
USER 10001
WORKDIR /data
VOLUME /data
# This address is not loopback, so the server starts only with KINDRED_API_KEY set.
ENV KINDRED_LISTEN=0.0.0.0:8080 KINDRED_DB=/data/kindred.db
EXPOSE 8080
ENTRYPOINT ["kindred"]
CMD ["serve"]
