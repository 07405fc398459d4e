# Two replicas on PostgreSQL, behind nginx; see docs/scaling.md.
name: kindred-replicas

x-replica: &replica
  build:
    context: ..
    dockerfile: docker/Dockerfile
  environment:
    KINDRED_API_KEY: ${KINDRED_API_KEY:?make one with openssl rand -hex 24}
    KINDRED_DB: postgresql://kindred@postgres:5432/kindred
    PGPASSWORD: ${POSTGRES_PASSWORD:?make one with openssl rand -hex 24}
    # Large bodies wait here. The image makes it a volume, one for each container.
    TMPDIR: /data
  depends_on:
    postgres:
      condition: service_healthy
  read_only: true
  cap_drop:
    - ALL
  security_opt:
    - no-new-privileges:true
  restart: unless-stopped

services:
  postgres:
    image: postgres:15
    environment:
      POSTGRES_USER: kindred
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?make one with openssl rand -hex 24}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the server that sets up a new volume listens only on a socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, kindred]
      interval: 2s
      retries: 30
    restart: unless-stopped

  first: *replica
  second: *replica

  nginx:
    image: nginx:stable
    # Plain HTTP stays on this machine, until replicas.conf is given a certificate.
    ports:
      - 127.0.0.1:8080:8080
    volumes:
      - ./replicas.conf:/etc/nginx/conf.d/default.conf:ro
      - ./nginx.conf:/etc/nginx/snippets/kindred.conf:ro
    depends_on:
      first:
        condition: service_healthy
      second:
        condition: service_healthy
    restart: unless-stopped

volumes:
  postgres:
