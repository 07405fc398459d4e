# Build from the repository's root; see docs/deploying.md.
# Both images must be of one Debian release, since the second installs the libraries that the first linked.
ARG BUILD_IMAGE=docker.io/library/gcc:16-trixie
ARG RUNTIME_IMAGE=docker.io/library/debian:trixie-slim

FROM $BUILD_IMAGE AS build
WORKDIR /source
# The packages come first, so that a change to the source does not install them again.
COPY scripts/require scripts/packages.txt scripts/
RUN scripts/require build
# .dockerignore names what this copies.
COPY . .
RUN make install PREFIX=/usr/local CFLAGS=-O2 \
    && scripts/runtime-packages /usr/local/bin/kindred >/runtime-packages.txt

FROM $RUNTIME_IMAGE
COPY --from=build /runtime-packages.txt /usr/local/share/kindred/packages.txt
# The certificates are for webhooks over HTTPS.
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive xargs --arg-file=/usr/local/share/kindred/packages.txt \
        apt-get install -y --no-install-recommends ca-certificates \
    && apt-get clean \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --home-dir /data --shell /usr/sbin/nologin kindred \
    && install -d -m 700 -o kindred -g kindred /data
COPY --from=build /usr/local/bin/kindred /usr/local/bin/kindred
# This fails if a library is missing, or older than the one that was linked.
RUN kindred --version
USER 10001:10001
# The server writes nowhere else, so the root can be read-only.
WORKDIR /data
VOLUME /data
# This address is not loopback, so the server starts only with KINDRED_API_KEY set.
ENV KINDRED_LISTEN=0.0.0.0:8080 KINDRED_DB=/data/kindred.db
EXPOSE 8080
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s CMD ["kindred", "healthcheck"]
ENTRYPOINT ["kindred"]
CMD ["serve"]
