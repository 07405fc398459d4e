# One server on a volume of its own; see docs/deploying.md.
name: kindred

services:
  kindred:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    environment:
      KINDRED_API_KEY: ${KINDRED_API_KEY:?make one with openssl rand -hex 24}
    # Plain HTTP stays on this machine. Other machines come through a TLS proxy.
    ports:
      - 127.0.0.1:8080:8080
    volumes:
      - data:/data
    read_only: true
    cap_drop:
      - ALL
    security_opt:
      - no-new-privileges:true
    restart: unless-stopped

volumes:
  data:
