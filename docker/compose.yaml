# See docs/docker.md.
services:
  portside:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    image: portside
    # Portside listens on 127.0.0.1 alone, and a published port never reaches a container's own loopback.
    network_mode: host
    # The console's link is printed only on a terminal.
    tty: true
    environment:
      PORT: ${PORTSIDE_PORT:-8765}
      PORTSIDE_TOKEN: ${PORTSIDE_TOKEN:-}
      PORTSIDE_ENGINES__SEARXNG__ENDPOINT: http://127.0.0.1:8888
      PORTSIDE_CRAWL4AI__URL: http://127.0.0.1:11235
      PORTSIDE_CRAWL4AI__AUTH_HEADER_VALUE: Bearer ${CRAWL4AI_API_TOKEN:-unset}
      # Without a value, these are passed on only if your shell has them.
      PORTSIDE_SEARCH__ENGINES:
      PORTSIDE_FETCH__ESCALATE:
      PORTSIDE_CACHE__URL:
    volumes:
      - settings:/home/portside/.config/portside
      - data:/home/portside/.local/share/portside
    cap_drop: [ALL]
    security_opt:
      - no-new-privileges:true
      # Chromium's sandbox needs user namespaces, which Docker's own profile refuses.
      - seccomp=seccomp.json
    shm_size: 512m
    restart: unless-stopped

  searxng:
    profiles: [searxng]
    image: searxng/searxng:latest
    ports: ["127.0.0.1:8888:8080"]
    environment:
      SEARXNG_SECRET: ${SEARXNG_SECRET:-for-loopback-only}
    volumes:
      - ./searxng/settings.yml:/etc/searxng/settings.yml:ro
    restart: unless-stopped

  crawl4ai:
    profiles: [crawl4ai]
    image: unclecode/crawl4ai:0.9.5
    ports: ["127.0.0.1:11235:11235"]
    environment:
      # Without a token it listens on its own loopback, where nothing can reach it.
      CRAWL4AI_API_TOKEN: ${CRAWL4AI_API_TOKEN:-}
    shm_size: 1g
    restart: unless-stopped

  valkey:
    profiles: [valkey]
    image: valkey/valkey:8-alpine
    ports: ["127.0.0.1:6379:6379"]
    # A cache: nothing is written to disk, and when it is full the least recently used keys go.
    command: [valkey-server, --save, "", --maxmemory, 512mb, --maxmemory-policy, allkeys-lru, --requirepass, "${VALKEY_PASSWORD:-}"]
    restart: unless-stopped

volumes:
  settings:
    name: portside-settings
  data:
    name: portside-data
